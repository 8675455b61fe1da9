"""Scores that need no training, to stand beside every figure."""

from collections.abc import Iterator

import numpy as np

from epip.arrays import Floats
from epip.methods.boosted.features.block import Block
from epip.methods.boosted.features.competition import BACKGROUND, NEAREST, REACH
from epip.methods.boosted.features.sample_tracks import SampleTracks
from epip.methods.paper.panel import correlation
from epip.pairs import Pairs
from epip.samples.assays import ACTIVITY
from epip.samples.loaded import LoadedSample
from epip.trees.matrix import FeatureMatrix

BASELINE_INPUTS = frozenset((*ACTIVITY, "panel"))
ABC_EXPONENT = 1.024
DISTANCE = "distance"
NEAREST_GENE = "nearest gene"
CORRELATION = "DNase correlation"
ABC = "ABC from peaks"
BASELINES = (DISTANCE, NEAREST_GENE, CORRELATION, ABC)


def baseline_scores(sample: LoadedSample, pairs: Pairs) -> FeatureMatrix:
    """NaN for a baseline whose inputs the run lacks."""
    return FeatureMatrix.of(_scores(sample, pairs), BASELINES, len(pairs))


def _scores(sample: LoadedSample, pairs: Pairs) -> Iterator[tuple[str, Floats]]:
    block, reference = SampleTracks.of(sample).block(pairs), sample.reference
    yield DISTANCE, -block.separation
    # Nearest among all genes, not among the listed pairs, whose choice may follow the labels.
    nearest = np.full(len(block.enhancer_sites), np.inf)
    if (genes := reference.promoters_by_chromosome.get(pairs.chrom)) is not None:
        tss = genes["tss"].to_numpy()
        after = np.searchsorted(tss, block.enhancer_sites)
        neighbours = tss[np.clip([after - 1, after], 0, len(tss) - 1)]
        nearest = np.abs(neighbours - block.enhancer_sites).min(axis=0)
    if len(reference.genes):
        yield NEAREST_GENE, (block.separation <= nearest[pairs.enhancer]).astype(float)
    if reference.panel is not None:
        yield CORRELATION, correlation(pairs, reference.panel)
    if {"open", "H3K27ac"} & block.tracks.inputs:
        yield ABC, _abc(block)


def _abc(block: Block) -> Floats:
    """The published rule, with peaks for read counts."""
    activity = block.tracks.activity
    own = activity.around(block.enhancer_sites, 500)[block.pairs.enhancer]
    total = activity.pull(block.promoter_sites, REACH, NEAREST, ABC_EXPONENT)
    contact = (NEAREST / np.maximum(block.separation, NEAREST)) ** ABC_EXPONENT
    return np.asarray(own * contact / (total[block.pairs.promoter] + BACKGROUND))
