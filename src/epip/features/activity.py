"""Features of how active the two ends are, and the chromatin around and between them."""

import numpy as np

from epip.features.ends import Ends, Named, both, scale_name
from epip.features.landscape import Landscape
from epip.features.views import MARKS

GENE_BODY = "gene_body_P"
_GENE_MARGIN = 1_000
_USUAL_GENE_LENGTH = 20_000


def signal_features(land: Landscape, ends: Ends) -> Named:
    """Each assay on its own."""
    for assay, scales in (("open", (400, 5_000)), ("H3K27ac", (1_000, 5_000))):
        if assay in land.assays:
            for scale in scales:
                near = land.assays[assay].points.around(ends.sites, scale)
                yield from both(f"{assay}_{scale_name(scale)}", ends.at(near))
    for assay in MARKS:
        if assay in land.assays:
            points = land.assays[assay].points
            yield from both(f"{assay}_2kb", ends.at(points.around(ends.sites, 2_000)))
            yield f"{assay}_density", ends.density(ends.between(points, 3_000))


def activity_features(land: Landscape, ends: Ends) -> Named:
    activity = land.activity
    if activity is None:
        return
    for scale in (500, 5_000, 25_000, 150_000, 600_000):
        near = ends.at(activity.around(ends.sites, scale))
        yield from both(f"activity_{scale_name(scale)}", near)
        if scale in (25_000, 150_000):
            yield f"activity_{scale_name(scale)}_weaker", np.minimum(*near)
    total = ends.between(activity, 3_000)
    yield "activity_between", total
    yield "activity_density", ends.density(total)
    yield "activity_strongest_between", ends.strongest_between(activity, 8_000)
    yield from both("activity_outside", ends.beyond(activity, activity, 50_000))
    # Like compartments touch more, and more so across a stretch of the other kind.
    at_enhancer, at_promoter = ends.at(np.log(activity.around(ends.sites, 100_000) / 2 + 0.03))
    yield "activity_mismatch", np.abs(at_enhancer - at_promoter)
    yield "activity_dip", np.log(ends.density(total) + 0.03) - (at_enhancer + at_promoter) / 2


def gene_body_feature(land: Landscape, ends: Ends) -> Named:
    """The most active site on the gene. An expressed gene has one even if its TSS is misplaced."""
    if land.activity is None:
        return
    genes, tss = ends.pairs.promoters, ends.promoter_sites
    length = genes["length"].replace(1, None).fill_null(_USUAL_GENE_LENGTH).to_numpy()
    low = tss - length * genes["strand"].ne_missing("+").to_numpy() - _GENE_MARGIN
    high = tss + length * genes["strand"].ne_missing("-").to_numpy() + _GENE_MARGIN
    strongest = land.activity.strongest(land.activity.rank(low), land.activity.rank(high))
    yield GENE_BODY, strongest.take(ends.pairs.promoter)
