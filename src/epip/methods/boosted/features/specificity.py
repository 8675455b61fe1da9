"""Features of how particular to this sample the chromatin is.

A site that is open in every cell is mostly a promoter or CTCF's. One that is open in few is an
enhancer, and shows that a gene which is silent elsewhere is at work here.
"""

from epip.methods.boosted.features.block import AtEnds, Block, once
from epip.methods.boosted.features.declaration import OWN_ACTIVITY, RAISES, Feature, at_ends, kb
from epip.methods.boosted.features.inputs import ACTIVITY

_NEEDS = (*ACTIVITY, ("site priors",))


@once
def _elsewhere(block: Block) -> tuple[AtEnds, AtEnds]:
    share, weight = block.tracks.elsewhere(block.sites)
    return block.at(share), block.at(weight)


def _at_scale(scale: int) -> list[Feature]:
    return [
        *at_ends(
            f"specific_{kb(scale)}",
            _NEEDS,
            OWN_ACTIVITY,
            lambda b: b.around(b.tracks.specific, scale),
            RAISES,
        ),
        *at_ends(
            f"unusual_{kb(scale)}",
            _NEEDS,
            OWN_ACTIVITY,
            lambda b: b.around(b.tracks.unusual, scale),
            RAISES,
        ),
    ]


FEATURES = (
    *at_ends("open_elsewhere", _NEEDS, OWN_ACTIVITY, lambda b: _elsewhere(b)[0]),
    *at_ends("weight_elsewhere", _NEEDS, OWN_ACTIVITY, lambda b: _elsewhere(b)[1]),
    *_at_scale(600),
    *_at_scale(5_000),
    *_at_scale(30_000),
)
