"""Every feature by name. A model names those that it reads, so models of any age share them.

Each depends on the pair's two ends, the sample and the genome, and never on which other pairs are
asked for. A released feature never changes: a better one gets a new name.
"""

from collections.abc import Sequence

from epip.methods.boosted.features import (
    activity,
    competition,
    evidence,
    extrusion,
    genes,
    loop_shares,
    specificity,
)
from epip.methods.boosted.features.block import Block
from epip.methods.boosted.features.declaration import LOWERS, Feature, Group
from epip.methods.boosted.features.inputs import is_met
from epip.trees.matrix import FeatureMatrix

_POSITIONAL = (
    Feature("separation", (), Group.CLOSENESS, lambda block: block.separation, LOWERS),
    *activity.FEATURES,
    *competition.FEATURES,
    *extrusion.FEATURES,
    *loop_shares.FEATURES,
)
_FROM_PEAKS = (*_POSITIONAL, *genes.BODY, *genes.PRIORS, *specificity.FEATURES)
_BY_RULE = (evidence.AT_PEAK, *evidence.BY_ROLE.values())
FEATURES = {feature.name: feature for feature in (*_FROM_PEAKS, *_BY_RULE)}
FROM_PEAKS = tuple(feature.name for feature in _FROM_PEAKS)
"""Those that need no file of the sample but its peaks."""
POSITIONAL = tuple(feature.name for feature in _POSITIONAL)
"""Those that need only a TSS, so that any list of pairs has them all."""


def feature_matrix(block: Block, names: Sequence[str] = tuple(FEATURES)) -> FeatureMatrix:
    """NaN where the block's tracks lack what a feature needs."""
    possible = (
        FEATURES[name] for name in names if is_met(FEATURES[name].needs, block.tracks.inputs)
    )
    columns = ((feature.name, feature.compute(block)) for feature in possible)
    return FeatureMatrix.of(columns, tuple(names), len(block.pairs))
