"""Features of loop extrusion: anchors that face each other across a pair, and barriers between."""

import numpy as np

from epip.features.ends import Ends, Named, both, scale_name
from epip.features.landscape import Anchors, Landscape

_ANCHOR_SCALE = 8_000
_MARGIN = 6_000
_FLOOR = 0.02


def extrusion_features(land: Landscape, ends: Ends) -> Named:
    anchors = land.anchors
    if anchors is None:
        return
    yield from _binding(land, anchors, ends)
    yield from _convergence(anchors, ends)
    yield from _enclosure(anchors, ends)


def _binding(land: Landscape, anchors: Anchors, ends: Ends) -> Named:
    yield "ctcf_0.4kb_E", ends.at(anchors.sites.around(ends.sites, 400))[0]
    near = ends.at(anchors.sites.around(ends.sites, 5_000))
    yield from both("ctcf_5kb", near)
    yield "ctcf_5kb_weaker", np.minimum(*near)
    yield "ctcf_25kb_weaker", np.minimum(*ends.at(anchors.sites.around(ends.sites, 25_000)))
    total = ends.between(anchors.sites, 3_000)
    yield "ctcf_between", total
    yield "ctcf_density", ends.density(total)
    yield "ctcf_boundary", ends.strongest_between(anchors.boundaries, 5_000)
    if "CTCF" in land.assays:
        bound = ends.between(land.assays["CTCF"].points, 3_000)
        yield "ctcf_bound_between", bound
        yield "ctcf_bound_density", ends.density(bound)
    if land.cohesin is not None:
        yield "cohesin_5kb_weaker", np.minimum(*ends.at(land.cohesin.around(ends.sites, 5_000)))


def _convergence(anchors: Anchors, ends: Ends) -> Named:
    """A loop needs a forward site at its left end and a reverse site at its right."""
    forward, reverse = anchors.forward, anchors.reverse
    for scale in (2_500, 25_000, _ANCHOR_SCALE):
        near = forward.around(ends.sites, scale), reverse.around(ends.sites, scale)
        facing = ends.sided(*near)
        yield from both(f"ctcf_facing_{scale_name(scale)}", facing)
        yield f"ctcf_convergent_{scale_name(scale)}", facing[0] * facing[1]
    yield from both("ctcf_averted", ends.sided(*near[::-1]))
    either = near[0] + near[1] + 2 * _FLOOR
    yield from both("ctcf_preference", ends.sided(*((own + _FLOOR) / either for own in near)))
    wider = (points.around(ends.sites, 40_000) for points in (forward, reverse))
    prominence = ((own + 0.01) / (all_ + 0.1) for own, all_ in zip(near, wider, strict=True))
    yield from both("ctcf_prominence", ends.sided(*prominence))
    # An end's rivals point the way it does, from between: they catch the other end's loop first.
    for margin in (25_000, _MARGIN):
        rivals = ends.swapped_if_flipped(
            ends.between(forward, margin), ends.between(reverse, margin)
        )
        yield from both(f"ctcf_rivals_past_{scale_name(margin)}", rivals)
    strongest = ends.swapped_if_flipped(
        *(ends.strongest_between(points, 10_000) for points in (forward, reverse))
    )
    yield from both("ctcf_strongest_rival", strongest)
    lead = [(own + _FLOOR) / (rival + 0.05) for own, rival in zip(facing, strongest, strict=True)]
    yield from both("ctcf_lead", (lead[0], lead[1]))
    held = (facing[0] + _FLOOR) * (facing[1] + _FLOOR)
    yield "loop_strength", held * np.exp(np.maximum(-0.5 * (rivals[0] + rivals[1]), -30))
    shares = [own / (own + rival + 0.2) for own, rival in zip(facing, rivals, strict=True)]
    yield "loop_dominance", shares[0] * shares[1]


def _enclosure(anchors: Anchors, ends: Ends) -> Named:
    """Pairs inside a larger loop touch more, and so do ends whose sites point at each other."""
    for scale in (30_000, 150_000):
        outside = ends.beyond(anchors.forward, anchors.reverse, scale)
        yield from both(f"ctcf_enclosing_{scale_name(scale)}", outside)
        yield f"loop_enclosing_{scale_name(scale)}", outside[0] * outside[1]
        rightward = anchors.forward.around(ends.sites, scale)
        rightward -= anchors.reverse.around(ends.sites, scale)
        yield from both(f"ctcf_direction_{scale_name(scale)}", ends.sided(rightward, -rightward))
