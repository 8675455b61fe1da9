"""Features of competition: among a gene's enhancers (as in ABC) and among an enhancer's genes."""

import numpy as np

from epip.arrays import Floats, Ints
from epip.intervals.points import Points
from epip.methods.boosted.features.activity import activity_near
from epip.methods.boosted.features.block import AtEnds, Block, once
from epip.methods.boosted.features.declaration import (
    LOWERS,
    RAISES,
    Feature,
    Group,
    at_ends,
    weaker,
)
from epip.methods.boosted.features.inputs import ACTIVITY, GENES

REACH = 5_000_000
NEAREST = 5_000
BACKGROUND = 0.01
_ENHANCERS, _GENES = Group.SHARE_AMONG_ENHANCERS, Group.SHARE_AMONG_GENES


def _placed(block: Block, at: Ints, insulated: bool) -> Ints:
    return block.tracks.insulated(at) if insulated else at


def _pull(block: Block, points: Points, at: Ints, insulated: bool) -> Floats:
    """The sum of weight x contact at each position, where contact falls as 1 / distance."""
    moved = Points(_placed(block, points.position, insulated), points.weight)
    at = _placed(block, at, insulated)
    found = moved.pull(at, REACH, NEAREST) + BACKGROUND
    if block.tracks.stretch:
        stretch = block.tracks.stretch.placed(lambda ends: _placed(block, ends, insulated))
        found += stretch.unseen_pull(moved, at, REACH, NEAREST)
    return found.astype(np.float32)


def _pull_on_gene(block: Block, points: Points, insulated: bool) -> Floats:
    return _pull(block, points, block.promoter_sites, insulated).take(block.pairs.promoter)


@once
def _contact(block: Block, insulated: bool) -> Floats:
    return NEAREST / np.maximum(block.apart(_placed(block, block.sites, insulated)), NEAREST)


@once
def _promoters_near(block: Block, scale: int) -> AtEnds:
    return block.around(block.tracks.promoters, scale)


@once
def _promoters_between(block: Block) -> Floats:
    return block.between(block.tracks.promoters, 3_000)


def _shares(suffix: str, insulated: bool) -> list[Feature]:
    """Shares of activity x contact, with or without barriers counting as distance."""

    @once
    def own(block: Block) -> Floats:
        return activity_near(block, 500)[0] * _contact(block, insulated)

    @once
    def rivals(block: Block) -> Floats:
        return _pull_on_gene(block, block.tracks.activity, insulated)

    def cluster_share(block: Block) -> Floats:
        return activity_near(block, 3_000)[0] * _contact(block, insulated) / rivals(block)

    @once
    def nearness(block: Block) -> Floats:
        total = _pull(block, block.tracks.promoters, block.enhancer_sites, insulated)
        return _contact(block, insulated) / total.take(block.pairs.enhancer)

    def gene_share(block: Block) -> Floats:
        return nearness(block) * (_promoters_near(block, 1_000)[1] + 0.1)

    def distal_share(block: Block) -> Floats:
        return own(block) / _pull_on_gene(block, block.tracks.enhancers, insulated)

    def rival_promoters(block: Block) -> Floats:
        return _pull_on_gene(block, block.tracks.promoters, insulated)

    return [
        Feature(f"activity_by_contact{suffix}", ACTIVITY, Group.ACTIVITY_BY_CLOSENESS, own, RAISES),
        Feature(
            f"activity_share{suffix}", ACTIVITY, _ENHANCERS, lambda b: own(b) / rivals(b), RAISES
        ),
        Feature(f"cluster_share{suffix}", ACTIVITY, _ENHANCERS, cluster_share, RAISES),
        Feature(f"rival_activity{suffix}", ACTIVITY, _ENHANCERS, rivals, LOWERS),
        Feature(f"gene_nearness{suffix}", GENES, _GENES, nearness, RAISES),
        Feature(f"gene_share{suffix}", GENES, _GENES, gene_share, RAISES),
        Feature(f"distal_share{suffix}", GENES, _ENHANCERS, distal_share, RAISES),
        Feature(f"rival_promoters{suffix}", GENES, _GENES, rival_promoters),
    ]


def _enhancers_near(block: Block, scale: int) -> AtEnds:
    return block.around(block.tracks.enhancers, scale)


FEATURES = (
    *_shares("", insulated=False),
    Feature(
        "closeness_insulated",
        ACTIVITY,
        Group.CTCF_AND_INSULATION,
        lambda b: _contact(b, True),
        RAISES,
    ),
    *_shares("_insulated", insulated=True),
    Feature("promoters_between", GENES, _GENES, _promoters_between, LOWERS),
    Feature("promoters_density", GENES, _GENES, lambda b: b.density(_promoters_between(b))),
    *at_ends(
        "promoters_5kb",
        GENES,
        (_GENES, Group.PROMOTER_ACTIVITY),
        lambda b: _promoters_near(b, 5_000),
    ),
    *at_ends("promoters_150kb", GENES, _GENES, lambda b: _promoters_near(b, 150_000)),
    Feature("promoters_150kb_weaker", GENES, _GENES, lambda b: weaker(_promoters_near(b, 150_000))),
    Feature(
        "enhancers_5kb_E", GENES, Group.ENHANCER_ACTIVITY, lambda b: _enhancers_near(b, 5_000)[0]
    ),
    Feature("enhancers_25kb_P", GENES, _ENHANCERS, lambda b: _enhancers_near(b, 25_000)[1]),
)
