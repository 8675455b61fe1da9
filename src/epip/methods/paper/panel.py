"""The `corr` feature: how alike a pair's ends are across a panel of DNase samples."""

import numpy as np

from epip.arrays import Floats
from epip.intervals.overlaps import Intervals
from epip.io.formats.panel import Panel
from epip.pairs import Pairs


def correlation(pairs: Pairs, panel: Panel) -> Floats:
    enhancers = _profiles(panel, pairs.chrom, pairs.enhancer_spans)[pairs.enhancer]
    promoters = _profiles(panel, pairs.chrom, pairs.promoter_spans)[pairs.promoter]
    return np.asarray((enhancers * promoters).sum(axis=1).round(12))


def _profiles(panel: Panel, chrom: str, regions: Intervals) -> Floats:
    """A row for each region, such that the dot product of two rows is their Spearman rho."""
    signal = np.zeros((len(regions), len(panel)))
    for column, sample in enumerate(panel):
        if (peaks := sample.get(chrom)) is not None:
            signal[:, column] = Intervals.of(peaks).mean(peaks["signal"].to_numpy(), regions)
    # The sum of signs is the tie-averaged rank, centred and doubled.
    ranks = sum(np.sign(signal - signal[:, [other]]) for other in range(len(panel)))
    norms = np.linalg.norm(ranks, axis=1, keepdims=True)
    return np.asarray(ranks / np.where(norms > 0, norms, 1))
