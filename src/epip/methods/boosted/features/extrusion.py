"""Features of loop extrusion: anchors that face each other across a pair, and barriers between.

A loop needs a forward site at its left end and a reverse site at its right.
"""

from collections.abc import Callable

import numpy as np

from epip.arrays import Floats
from epip.methods.boosted.features.block import AtEnds, Block, once
from epip.methods.boosted.features.declaration import (
    EITHER,
    LOWERS,
    RAISES,
    Direction,
    Feature,
    Group,
    at_ends,
    kb,
    product,
    weaker,
)
from epip.methods.boosted.features.inputs import ANCHORS, Needs
from epip.samples.assays import COHESIN

_ANCHOR_SCALE = 8_000
_MARGIN = 6_000
_FLOOR = 0.02


def _one(
    name: str,
    compute: Callable[[Block], Floats],
    direction: Direction = EITHER,
    needs: Needs = ANCHORS,
) -> Feature:
    return Feature(name, needs, Group.CTCF_AND_INSULATION, compute, direction)


def _both(
    stem: str, compute: Callable[[Block], AtEnds], direction: Direction = EITHER
) -> list[Feature]:
    return at_ends(stem, ANCHORS, Group.CTCF_AND_INSULATION, compute, direction)


@once
def _bound(block: Block, scale: int) -> AtEnds:
    return block.around(block.tracks.anchors.sites, scale)


@once
def _anchors_between(block: Block) -> Floats:
    return block.between(block.tracks.anchors.sites, 3_000)


@once
def _ctcf_between(block: Block) -> Floats:
    return block.between(block.tracks.assays["CTCF"].points, 3_000)


def _boundary(block: Block) -> Floats:
    return block.strongest_between(block.tracks.anchors.boundaries, 5_000)


def _cohesin(block: Block) -> Floats:
    return weaker(block.around(block.tracks.cohesin, 5_000))


@once
def _oriented(block: Block, scale: int) -> tuple[Floats, Floats]:
    """The forward and the reverse anchors near each site."""
    anchors = block.tracks.anchors
    return anchors.forward.around(block.sites, scale), anchors.reverse.around(block.sites, scale)


@once
def _facing(block: Block, scale: int) -> AtEnds:
    return block.sided(*_oriented(block, scale))


def _convergence(scale: int) -> list[Feature]:
    return [
        *_both(f"ctcf_facing_{kb(scale)}", lambda b: _facing(b, scale), RAISES),
        _one(f"ctcf_convergent_{kb(scale)}", lambda b: product(_facing(b, scale)), RAISES),
    ]


def _averted(block: Block) -> AtEnds:
    forward, reverse = _oriented(block, _ANCHOR_SCALE)
    return block.sided(reverse, forward)


def _preference(block: Block) -> AtEnds:
    near = _oriented(block, _ANCHOR_SCALE)
    either = near[0] + near[1] + 2 * _FLOOR
    return block.sided(*((own + _FLOOR) / either for own in near))


def _prominence(block: Block) -> AtEnds:
    scales = zip(_oriented(block, _ANCHOR_SCALE), _oriented(block, 40_000), strict=True)
    return block.sided(*((own + 0.01) / (wider + 0.1) for own, wider in scales))


@once
def _rivals(block: Block, margin: int) -> AtEnds:
    """An end's rivals point the way it does, from between: they catch the other's loop first."""
    anchors = block.tracks.anchors
    return block.swapped_if_flipped(
        block.between(anchors.forward, margin), block.between(anchors.reverse, margin)
    )


@once
def _strongest_rival(block: Block) -> AtEnds:
    anchors = block.tracks.anchors
    return block.swapped_if_flipped(
        *(block.strongest_between(points, 10_000) for points in (anchors.forward, anchors.reverse))
    )


def _lead(block: Block) -> AtEnds:
    own, rival = _facing(block, _ANCHOR_SCALE), _strongest_rival(block)
    return (own[0] + _FLOOR) / (rival[0] + 0.05), (own[1] + _FLOOR) / (rival[1] + 0.05)


def _strength(block: Block) -> Floats:
    own, rivals = _facing(block, _ANCHOR_SCALE), _rivals(block, _MARGIN)
    held = (own[0] + _FLOOR) * (own[1] + _FLOOR)
    return np.asarray(held * np.exp(np.maximum(-0.5 * (rivals[0] + rivals[1]), -30)))


def _dominance(block: Block) -> Floats:
    ends = zip(_facing(block, _ANCHOR_SCALE), _rivals(block, _MARGIN), strict=True)
    first, second = (own / (own + rival + 0.2) for own, rival in ends)
    return first * second


def _enclosure(scale: int) -> list[Feature]:
    """Pairs inside a larger loop touch more, and so do ends whose sites point at each other."""

    @once
    def outside(block: Block) -> AtEnds:
        return block.beyond(block.tracks.anchors.forward, block.tracks.anchors.reverse, scale)

    def direction(block: Block) -> AtEnds:
        rightward = np.subtract(*_oriented(block, scale))
        return block.sided(rightward, -rightward)

    return [
        *_both(f"ctcf_enclosing_{kb(scale)}", outside),
        _one(f"loop_enclosing_{kb(scale)}", lambda b: product(outside(b)), RAISES),
        *_both(f"ctcf_direction_{kb(scale)}", direction),
    ]


FEATURES = (
    _one("ctcf_0.4kb_E", lambda b: _bound(b, 400)[0]),
    *_both("ctcf_5kb", lambda b: _bound(b, 5_000)),
    _one("ctcf_5kb_weaker", lambda b: weaker(_bound(b, 5_000))),
    _one("ctcf_25kb_weaker", lambda b: weaker(_bound(b, 25_000))),
    _one("ctcf_between", _anchors_between, LOWERS),
    _one("ctcf_density", lambda b: b.density(_anchors_between(b))),
    _one("ctcf_boundary", _boundary, LOWERS),
    _one("ctcf_bound_between", _ctcf_between, LOWERS, needs=(("CTCF",),)),
    _one("ctcf_bound_density", lambda b: b.density(_ctcf_between(b)), needs=(("CTCF",),)),
    _one("cohesin_5kb_weaker", _cohesin, needs=(COHESIN,)),
    *_convergence(2_500),
    *_convergence(25_000),
    *_convergence(_ANCHOR_SCALE),
    *_both("ctcf_averted", _averted),
    *_both("ctcf_preference", _preference),
    *_both("ctcf_prominence", _prominence),
    *_both("ctcf_rivals_past_25kb", lambda b: _rivals(b, 25_000), LOWERS),
    *_both("ctcf_rivals_past_6kb", lambda b: _rivals(b, _MARGIN), LOWERS),
    *_both("ctcf_strongest_rival", _strongest_rival, LOWERS),
    *_both("ctcf_lead", _lead),
    _one("loop_strength", _strength, RAISES),
    _one("loop_dominance", _dominance, RAISES),
    *_enclosure(30_000),
    *_enclosure(150_000),
)
