"""How each enhancer's activity differs between conditions, and whether that is believed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.analysis.comparing.comparable import common_assays, common_chromosomes
from epip.analysis.comparing.conditions import Condition
from epip.analysis.comparing.design import either, false_discovery_rates
from epip.analysis.comparing.sites import Sites
from epip.analysis.comparing.thresholds import Thresholds
from epip.arrays import Bools, Floats
from epip.io.formats.scale import Scale
from epip.progress import Journal
from epip.samples.assays import ACTIVITY, AT_PROMOTERS
from epip.samples.loaded import LoadedSample


@dataclass(frozen=True)
class Changes:
    """A row for each enhancer."""

    levels: Floats
    """log2 activity, with a column for each condition."""
    fdr: Floats
    """NaN where there was no test."""
    higher: Bools
    """For an enhancer that differs, the conditions on its upper side."""
    lower: Bools

    @classmethod
    def tested(cls, levels: Floats, fdr: Floats, max_fdr: float, least_change: float) -> "Changes":
        """Each condition goes to the side of the extreme that it is near."""
        low, high = levels.min(axis=1, keepdims=True), levels.max(axis=1, keepdims=True)
        differs = (fdr[:, None] <= max_fdr) & (high - low > least_change)
        third = (high - low) / 3
        return cls(
            levels, fdr, differs & (levels >= high - third), differs & (levels <= low + third)
        )

    @classmethod
    def untested(cls, levels: Floats, least_change: float) -> "Changes":
        """The conditions must fall in two groups far apart, with at most a third in between.

        Noise widens the range of more samples, but it fills any such gap.
        """
        ordered, step = np.sort(levels, axis=1), 1 + (levels.shape[1] - 2) // 3
        gaps = ordered[:, step:] - ordered[:, :-step]
        widest = gaps.argmax(axis=1)[:, None]
        low, high = (np.take_along_axis(ordered, widest + at, axis=1) for at in (0, step))
        differs = (high - low >= least_change) & (high > low)
        fdr = np.full(len(levels), np.nan)
        return cls(levels, fdr, differs & (levels >= high), differs & (levels <= low))

    @property
    def log2_change(self) -> Floats:
        return spread(self.levels)


def spread(values: Floats) -> Floats:
    """The first column less the second; with more, the highest less the lowest."""
    return np.asarray(values[:, 0] - values[:, 1] if values.shape[1] == 2 else np.ptp(values, 1))


def measure_sites(
    conditions: Sequence[Condition],
    pooled: Sequence[LoadedSample],
    journal: Journal,
    thresholds: Thresholds,
) -> list[Sites]:
    """Of accessibility and H3K27ac, or else another assay. Replicated ones displace the rest."""
    common = common_assays(pooled)
    assays = [a for a in common if a in ACTIVITY] or [
        next(a for a in (*AT_PROMOTERS, *common) if a in common)
    ]
    chromosomes = common_chromosomes(pooled)
    found = [
        Sites.of(assay, conditions, chromosomes, journal, thresholds.log2_null) for assay in assays
    ]
    return [sites for sites in found if sites.p_values is not None] or found


def enhancer_changes(
    assays: Sequence[Sites], enhancers: pl.DataFrame, thresholds: Thresholds
) -> Changes:
    levels, rates = [], []
    for sites in assays:
        site = sites.at(enhancers)
        levels.append(sites.design.levels(np.log2(sites.activity_at(site))))
        if sites.p_values is not None:
            rates.append(np.where(site < 0, np.nan, false_discovery_rates(sites.p_values)[site]))
    least = thresholds.log2_fold(replicated=bool(rates))
    if not rates:
        return Changes.untested(np.mean(levels, axis=0), least)
    return Changes.tested(np.mean(levels, axis=0), either(rates), thresholds.fdr, least)


def describe_test(sites: Sites, thresholds: Thresholds) -> str:
    replicates = " against ".join(map(str, np.bincount(sites.design.condition)))
    paired = ", paired by batch" * sites.design.has_batches
    if sites.p_values is None:
        measure = "signal" if sites.scale else "rank"
        fold = f"{thresholds.min_fold:g}-fold" if thresholds.min_fold else "fourfold"
        why = "Too few peaks or replicates" if sites.design.freedom else "No replicates"
        return (
            f"{sites.assay} counts as changed only where its {measure} differs {fold}. "
            f"{why}, so no error rate can be given"
        )
    method = "peaks' ranks, against shuffled labels"
    if sites.scale is not None:
        method = f"{sites.scale.value}, with {'edgeR' if sites.scale == Scale.COUNTS else 'limma'}"
    return f"{sites.assay} is tested on its {method}: {replicates} replicates{paired}"
