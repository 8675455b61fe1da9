"""Features of how active the two ends are, and the chromatin around and between them."""

import numpy as np

from epip.arrays import Floats
from epip.methods.boosted.features.block import AtEnds, Block, once
from epip.methods.boosted.features.declaration import (
    EITHER,
    LOWERS,
    OWN_ACTIVITY,
    RAISES,
    Direction,
    Feature,
    Group,
    at_ends,
    kb,
    weaker,
)
from epip.methods.boosted.features.inputs import ACTIVITY, MARKS

_AROUND = Group.SURROUNDING_CHROMATIN


def _signal(assay: str, scale: int, at_enhancer: Direction = EITHER) -> list[Feature]:
    def near(block: Block) -> AtEnds:
        return block.around(block.tracks.assays[assay].points, scale)

    return at_ends(f"{assay}_{kb(scale)}", ((assay,),), OWN_ACTIVITY, near, (at_enhancer, EITHER))


def _mark(assay: str) -> list[Feature]:
    def density(block: Block) -> Floats:
        return block.density(block.between(block.tracks.assays[assay].points, 3_000))

    return [*_signal(assay, 2_000), Feature(f"{assay}_density", ((assay,),), _AROUND, density)]


@once
def activity_near(block: Block, scale: int) -> AtEnds:
    return block.around(block.tracks.activity, scale)


def _own_activity(scale: int) -> list[Feature]:
    name = f"activity_{kb(scale)}"
    return at_ends(
        name, ACTIVITY, OWN_ACTIVITY, lambda b: activity_near(b, scale), (RAISES, EITHER)
    )


def _neighbourhood(scale: int) -> list[Feature]:
    name = f"activity_{kb(scale)}"
    return [
        *at_ends(name, ACTIVITY, _AROUND, lambda b: activity_near(b, scale)),
        Feature(f"{name}_weaker", ACTIVITY, _AROUND, lambda b: weaker(activity_near(b, scale))),
    ]


@once
def _between(block: Block) -> Floats:
    return block.between(block.tracks.activity, 3_000)


def _strongest_between(block: Block) -> Floats:
    return block.strongest_between(block.tracks.activity, 8_000)


def _outside(block: Block) -> AtEnds:
    return block.beyond(block.tracks.activity, block.tracks.activity, 50_000)


@once
def _compartments(block: Block) -> AtEnds:
    """Like compartments touch more, and more so across a stretch of the other kind."""
    return block.at(np.log(block.tracks.activity.around(block.sites, 100_000) / 2 + 0.03))


def _mismatch(block: Block) -> Floats:
    return np.asarray(np.abs(np.subtract(*_compartments(block))))


def _dip(block: Block) -> Floats:
    at_the_ends = np.add(*_compartments(block)) / 2
    return np.asarray(np.log(block.density(_between(block)) + 0.03) - at_the_ends)


FEATURES = (
    *_signal("open", 400, RAISES),
    *_signal("open", 5_000),
    *_signal("H3K27ac", 1_000, RAISES),
    *_signal("H3K27ac", 5_000),
    *(feature for assay in MARKS for feature in _mark(assay)),
    *_own_activity(500),
    *_own_activity(5_000),
    *_neighbourhood(25_000),
    *_neighbourhood(150_000),
    *at_ends("activity_600kb", ACTIVITY, _AROUND, lambda b: activity_near(b, 600_000)),
    Feature("activity_between", ACTIVITY, _AROUND, _between, LOWERS),
    Feature("activity_density", ACTIVITY, _AROUND, lambda b: b.density(_between(b))),
    Feature("activity_strongest_between", ACTIVITY, _AROUND, _strongest_between),
    *at_ends("activity_outside", ACTIVITY, _AROUND, _outside),
    Feature("activity_mismatch", ACTIVITY, _AROUND, _mismatch),
    Feature("activity_dip", ACTIVITY, _AROUND, _dip),
)
