"""Which priors a gene has decides which forests score it, so none is ever shown a gap."""

from dataclasses import dataclass

import numpy as np

from epip.methods.boosted.dropout import Examples
from epip.methods.boosted.features import genes, specificity

GENE_PRIORS = tuple(feature.name for feature in genes.PRIORS)
SITE_PRIORS = tuple(feature.name for feature in specificity.FEATURES)
_GENE, _SITE = GENE_PRIORS[0], SITE_PRIORS[0]


@dataclass(frozen=True)
class Tier:
    priors: tuple[str, ...]
    needs: tuple[str, ...]
    lacks: tuple[str, ...]

    def usable(self, examples: Examples) -> Examples:
        matrix = examples.matrix
        return examples.where(~np.isnan(matrix.values[matrix.rows_of(self.needs)]).any(axis=0))


TIERS = {
    "human": Tier((*GENE_PRIORS, *SITE_PRIORS), needs=(_GENE, _SITE), lacks=()),
    "namesake": Tier(GENE_PRIORS, needs=(_GENE,), lacks=(_SITE,)),
    "none": Tier((), needs=(), lacks=(_GENE,)),
}
