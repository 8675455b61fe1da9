"""Features of a pair's share among all the loops that its enhancer could make to a gene."""

from dataclasses import dataclass

import numpy as np

from epip.arrays import Floats, Ints
from epip.intervals.points import Points
from epip.methods.boosted.features.block import Block, once
from epip.methods.boosted.features.declaration import RAISES, Feature, Group
from epip.methods.boosted.features.inputs import ANCHORS, GENES

# Nearer partners are left out, because a loop that short cannot be called.
_SHORTEST_LOOP = 25_000
_NEEDS, _GROUP = (*ANCHORS, *GENES), Group.CTCF_AND_INSULATION


@dataclass(frozen=True)
class _Extrusion:
    """A loop is as strong as the grips of its two ends, fading with distance and barriers."""

    anchor_scale: int
    floor: float
    """The grip of a site without an anchor."""
    sharpness: int
    barrier_length: int
    reach: int

    def shares(self, block: Block, genes: Points) -> tuple[Floats, Floats]:
        """Each pair's share, and the total that it is a share of."""
        anchors, sites = block.tracks.anchors, block.sites

        def place(at: Ints) -> Ints:
            return block.tracks.insulated(at, self.barrier_length)

        def grip(points: Points, at: Ints) -> Floats:
            return (points.around(at, self.anchor_scale) + self.floor) ** self.sharpness

        def partners(points: Points) -> Points:
            return Points(place(genes.position), genes.weight * grip(points, genes.position))

        forward, reverse = grip(anchors.forward, sites), grip(anchors.reverse, sites)
        to_left, _ = partners(anchors.forward).sides(place(sites - _SHORTEST_LOOP), self.reach)
        _, to_right = partners(anchors.reverse).sides(place(sites + _SHORTEST_LOOP), self.reach)
        least = self.floor**self.sharpness / 1e3
        total, _ = block.at(reverse * to_left + forward * to_right + least)
        facing = block.sided(forward, reverse)
        fade = np.exp(np.maximum(block.apart(place(sites)) / -self.reach, -30))
        return facing[0] * facing[1] * fade / total, total


def _among_all_genes(name: str, extrusion: _Extrusion) -> Feature:
    return Feature(name, _NEEDS, _GROUP, lambda b: extrusion.shares(b, b.tracks.genes)[0], RAISES)


@once
def _among_active_genes(block: Block) -> tuple[Floats, Floats]:
    promoters = block.tracks.promoters
    clusters = promoters.scaled(1 / (promoters.around(promoters.position, 5_000) + 0.3))
    return _Extrusion(8_000, 0.02, 1, 100_000, 300_000).shares(block, clusters)


# No one setting fits every locus, so the forests get several.
FEATURES = (
    _among_all_genes("loop_share", _Extrusion(8_000, 0.02, 1, 150_000, 500_000)),
    _among_all_genes("loop_share_sharp", _Extrusion(8_000, 0.05, 2, 200_000, 400_000)),
    _among_all_genes("loop_share_wide", _Extrusion(20_000, 0.1, 1, 100_000, 300_000)),
    Feature("loop_share_active", _NEEDS, _GROUP, lambda b: _among_active_genes(b)[0], RAISES),
    Feature("ctcf_partners_E", _NEEDS, _GROUP, lambda b: _among_active_genes(b)[1]),
)
