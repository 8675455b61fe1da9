"""Features of competition: among a gene's enhancers (as in ABC) and among an enhancer's genes."""

from collections.abc import Callable

import numpy as np

from epip.arrays import Floats, Ints
from epip.features.ends import Ends, Named, both
from epip.features.landscape import Landscape
from epip.intervals.points import Points

REACH = 5_000_000
NEAREST = 5_000
ABC_EXPONENT = 1.024
_BACKGROUND = 0.01


def abc_score(land: Landscape, ends: Ends) -> Floats:
    """The published rule, with peaks for read counts. It is a baseline, not a feature."""
    assert land.activity is not None
    own = land.activity.around(ends.enhancer_sites, 500)[ends.pairs.enhancer]
    total = land.activity.pull(ends.promoter_sites, REACH, NEAREST, ABC_EXPONENT)
    contact = (NEAREST / np.maximum(ends.separation, NEAREST)) ** ABC_EXPONENT
    return np.asarray(own * contact / (total[ends.pairs.promoter] + _BACKGROUND))


def competition_features(land: Landscape, ends: Ends) -> Named:
    if land.activity is None:
        return
    yield from _shares(land, ends, "", lambda position: position)
    yield from _shares(land, ends, "_insulated", land.insulated)
    if land.promoters is None or land.enhancers is None:
        return
    crossed = ends.between(land.promoters, 3_000)
    yield "promoters_between", crossed
    yield "promoters_density", ends.density(crossed)
    yield from both("promoters_5kb", ends.at(land.promoters.around(ends.sites, 5_000)))
    crowding = ends.at(land.promoters.around(ends.sites, 150_000))
    yield from both("promoters_150kb", crowding)
    yield "promoters_150kb_weaker", np.minimum(*crowding)
    yield "enhancers_5kb_E", ends.at(land.enhancers.around(ends.sites, 5_000))[0]
    yield "enhancers_25kb_P", ends.at(land.enhancers.around(ends.sites, 25_000))[1]


def _shares(land: Landscape, ends: Ends, suffix: str, place: Callable[[Ints], Ints]) -> Named:
    """Shares of activity x contact, where contact falls with distance in `place`'s coordinate."""
    assert land.activity is not None
    pairs = ends.pairs

    def pull(points: Points, at: Ints) -> Floats:
        moved = Points(place(points.position), points.weight)
        return (moved.pull(place(at), REACH, NEAREST) + _BACKGROUND).astype(np.float32)

    contact = NEAREST / np.maximum(ends.apart(place(ends.sites)), NEAREST)
    own = ends.at(land.activity.around(ends.sites, 500))[0] * contact
    wide = ends.at(land.activity.around(ends.sites, 3_000))[0] * contact
    on_gene = pull(land.activity, ends.promoter_sites).take(pairs.promoter)
    if suffix:
        yield "closeness_insulated", contact
    yield f"activity_by_contact{suffix}", own
    yield f"activity_share{suffix}", own / on_gene
    yield f"cluster_share{suffix}", wide / on_gene
    yield f"rival_activity{suffix}", on_gene
    if land.promoters is None or land.enhancers is None:
        return
    nearness = contact / pull(land.promoters, ends.enhancer_sites).take(pairs.enhancer)
    strength = ends.at(land.promoters.around(ends.sites, 1_000))[1] + 0.1
    yield f"gene_nearness{suffix}", nearness
    yield f"gene_share{suffix}", nearness * strength
    yield (
        f"distal_share{suffix}",
        own / pull(land.enhancers, ends.promoter_sites).take(pairs.promoter),
    )
    yield f"rival_promoters{suffix}", pull(land.promoters, ends.promoter_sites).take(pairs.promoter)
