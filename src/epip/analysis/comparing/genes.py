"""Each gene's regulatory input: its enhancers' activity, weighted by their links to it.

The weights are the same in every condition. A link's score is a share, so scores alone would
cancel when all of a gene's enhancers rise together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.analysis.comparing.design import FEWEST_ROWS, either, false_discovery_rates
from epip.analysis.comparing.sites import Sites
from epip.arrays import Floats
from epip.samples.loaded import LoadedSample

# As a share of the usual gene's input. It keeps genes with hardly any from heading the list.
_BACKGROUND = 0.5
# Beyond the scores' own fall, since a far enhancer that does act has a smaller effect.
_HALF_EFFECT_AT = 10_000
_DRIVERS = 3
_RNA_BACKGROUND = 1.0


@dataclass(frozen=True)
class GeneChanges:
    """A row for each of the reference's genes, NaN for one without an enhancer in reach."""

    change: Floats
    """log2, with a column for each condition, against the mean of the others."""
    fdr: Floats
    drivers: pl.DataFrame
    """`gene_row condition drivers`: the enhancers that add most to each change."""


def gene_changes(
    assays: Sequence[Sites], enhancers: pl.DataFrame, weights: pl.DataFrame, gene_count: int
) -> GeneChanges:
    """`weights` has `gene_row score distance`, and `enhancer`, a row of `enhancers`."""
    enhancer = weights["enhancer"].to_numpy()
    weight = (weights["score"] / (1 + weights["distance"] / _HALF_EFFECT_AT)).to_numpy()
    rows, gene = np.unique(weights["gene_row"], return_inverse=True)
    levels, p_values, moves = [], [], []
    for sites in assays:
        # Roots are summed, so that the strongest peak does not drown the others.
        activity = np.sqrt(sites.activity_at(sites.at(enhancers)))
        sums = np.column_stack([np.bincount(gene, weight * a[enhancer]) for a in activity.T])
        inputs = sums + _BACKGROUND * float(np.median(sums))
        levels.append(sites.design.levels(2 * np.log2(inputs)))
        if sites.p_values is not None and len(rows) >= FEWEST_ROWS:
            p_values.append(sites.design.test_logs(np.log2(inputs)))
        moves.append((against_others(sites.design.levels(activity)), inputs.mean(axis=1)))
    change = np.full((gene_count, assays[0].design.count), np.nan)
    change[rows], fdr = against_others(np.mean(levels, axis=0)), np.full(gene_count, np.nan)
    if p_values:
        fdr[rows] = false_discovery_rates(either(p_values))
    places = enhancers.select(place=pl.format("{}:{}-{}", "chrom", "start", "end")).with_row_index(
        "enhancer"
    )

    def drivers(condition: int) -> pl.DataFrame:
        part = weight * sum(moved[enhancer, condition] / total[gene] for moved, total in moves)
        return (
            weights.with_columns(part=part * np.sign(change[rows[gene], condition]))
            .filter(pl.col("part") > 0)
            .sort("part", descending=True, maintain_order=True)
            .group_by("gene_row")
            .head(_DRIVERS)
            .join(places, on="enhancer", maintain_order="left")
            .group_by("gene_row")
            .agg(drivers=pl.col("place").str.join(","))
            .with_columns(condition=pl.lit(condition, pl.Int64))
        )

    return GeneChanges(change, fdr, pl.concat(map(drivers, range(change.shape[1]))))


def expression_change(pooled: Sequence[LoadedSample]) -> Floats | None:
    """As `GeneChanges.change`, if every condition has expression. NaN where all are silent."""
    tables = [sample.expression for sample in pooled if sample.expression is not None]
    if len(tables) < len(pooled):
        return None
    levels = np.column_stack([table["level"] for table in tables]).clip(0)
    logs = np.log2(levels + _RNA_BACKGROUND)
    logs[~(levels.max(axis=1) >= _RNA_BACKGROUND)] = np.nan
    if np.isnan(logs).all():
        return None
    change = against_others(logs)
    return np.asarray(change - np.nanmedian(change, axis=0))


def against_others(levels: Floats) -> Floats:
    others = (levels.sum(axis=1, keepdims=True) - levels) / (levels.shape[1] - 1)
    return np.asarray(levels - others)
