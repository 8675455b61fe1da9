"""Scores that need no training, to stand beside every figure."""

from collections.abc import Iterator

import numpy as np

from epip.arrays import Floats
from epip.features.competition import abc_score
from epip.features.context import Context
from epip.features.ends import Ends
from epip.features.matrix import FeatureMatrix
from epip.features.paper import correlation
from epip.pairs import Pairs

DISTANCE = "distance"
NEAREST_GENE = "nearest gene"
CORRELATION = "DNase correlation"
ABC = "ABC from peaks"
BASELINES = (DISTANCE, NEAREST_GENE, CORRELATION, ABC)


def baseline_scores(context: Context, pairs: Pairs) -> FeatureMatrix:
    """NaN for a baseline whose inputs the run lacks."""
    return FeatureMatrix.of(_scores(context, pairs), BASELINES, len(pairs))


def _scores(context: Context, pairs: Pairs) -> Iterator[tuple[str, Floats]]:
    ends, reference = Ends(pairs), context.reference
    yield DISTANCE, -ends.separation
    # Nearest among all genes, not among the listed pairs, whose choice may follow the labels.
    nearest = np.full(len(ends.enhancer_sites), np.inf)
    if (genes := reference.promoters_by_chromosome.get(pairs.chrom)) is not None:
        tss = genes["tss"].to_numpy()
        after = np.searchsorted(tss, ends.enhancer_sites)
        neighbours = tss[np.clip([after - 1, after], 0, len(tss) - 1)]
        nearest = np.abs(neighbours - ends.enhancer_sites).min(axis=0)
    if len(reference.genes):
        yield NEAREST_GENE, (ends.separation <= nearest[pairs.enhancer]).astype(float)
    if reference.panel is not None:
        yield CORRELATION, correlation(pairs, reference.panel)
    if {"open", "H3K27ac"} & context.view_on(pairs.chrom):
        yield ABC, abc_score(context.landscape(pairs.chrom, context.view), ends)
