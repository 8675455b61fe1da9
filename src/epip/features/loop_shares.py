"""Features of a pair's share among all the loops that its enhancer could make to a gene."""

from dataclasses import dataclass

import numpy as np

from epip.arrays import Floats, Ints
from epip.features.ends import Ends, Named
from epip.features.landscape import Anchors, Landscape
from epip.intervals.points import Points

# Nearer partners are left out, because a loop that short cannot be called.
_SHORTEST_LOOP = 25_000


@dataclass(frozen=True)
class _Extrusion:
    """A loop is as strong as the grips of its two ends, fading with distance and barriers."""

    anchor_scale: int
    floor: float
    """The grip of a site without an anchor."""
    sharpness: int
    barrier_length: int
    reach: int

    def shares(
        self, land: Landscape, anchors: Anchors, genes: Points, ends: Ends
    ) -> tuple[Floats, Floats]:
        """Each pair's share, and the total that it is a share of."""

        def place(at: Ints) -> Ints:
            return land.insulated(at, self.barrier_length)

        def grip(points: Points, at: Ints) -> Floats:
            return (points.around(at, self.anchor_scale) + self.floor) ** self.sharpness

        def partners(points: Points) -> Points:
            return Points(place(genes.position), genes.weight * grip(points, genes.position))

        forward, reverse = grip(anchors.forward, ends.sites), grip(anchors.reverse, ends.sites)
        to_left = partners(anchors.forward).sides(place(ends.sites - _SHORTEST_LOOP), self.reach)[0]
        to_right = partners(anchors.reverse).sides(place(ends.sites + _SHORTEST_LOOP), self.reach)[
            1
        ]
        total = ends.at(reverse * to_left + forward * to_right + self.floor**self.sharpness / 1e3)[
            0
        ]
        facing = ends.sided(forward, reverse)
        fade = np.exp(np.maximum(ends.apart(place(ends.sites)) / -self.reach, -30))
        return facing[0] * facing[1] * fade / total, total


# No one setting fits every locus, so the forests get several.
_AMONG_ALL_GENES = {
    "loop_share": _Extrusion(8_000, 0.02, 1, 150_000, 500_000),
    "loop_share_sharp": _Extrusion(8_000, 0.05, 2, 200_000, 400_000),
    "loop_share_wide": _Extrusion(20_000, 0.1, 1, 100_000, 300_000),
}
_AMONG_ACTIVE_GENES = _Extrusion(8_000, 0.02, 1, 100_000, 300_000)


def loop_share_features(land: Landscape, ends: Ends) -> Named:
    anchors, genes, promoters = land.anchors, land.genes, land.promoters
    if anchors is None or genes is None or promoters is None:
        return
    for name, extrusion in _AMONG_ALL_GENES.items():
        yield name, extrusion.shares(land, anchors, genes, ends)[0]
    clusters = promoters.scaled(1 / (promoters.around(promoters.position, 5_000) + 0.3))
    share, total = _AMONG_ACTIVE_GENES.shares(land, anchors, clusters, ends)
    yield "loop_share_active", share
    yield "ctcf_partners_E", total
