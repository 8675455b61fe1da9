"""Merge the peaks of replicates."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from epip.intervals.overlaps import with_clusters
from epip.io.formats.peaks import whole_peaks

_PEAK = ("chrom", "cluster")


def merge_replicates(replicates: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Overlapping peaks become one, whose signal is the mean over replicates (0 where absent).

    Each replicate is first scaled to the same mean signal, so that depth gives none more say. The
    summits are those of the replicate in which the peak is strongest.
    """
    if len(replicates) == 1:
        return replicates[0]
    signals = _to_one_level([whole_peaks(table)["signal"] for table in replicates])
    strengths = _to_one_level([table["strength"] for table in replicates])
    pooled = with_clusters(
        pl.concat(
            table.with_columns(
                pl.col("signal") * signals[number],
                pl.col("strength") * strengths[number],
                replicate=number,
            )
            for number, table in enumerate(replicates)
        )
    )
    peaks = (
        pooled.group_by(*_PEAK, "replicate")
        .agg(pl.min("start"), pl.max("end", "signal", "strength"))
        .sort("strength", "start", "end", "replicate")
        .group_by(_PEAK)
        .agg(
            pl.min("start"),
            pl.max("end"),
            pl.col("signal").sort().sum() / len(replicates),
            pl.last("replicate"),
            share=(pl.sum("strength") / len(replicates) / pl.last("strength")).fill_nan(1),
        )
    )
    summits = pooled.select(*_PEAK, "replicate", "summit", "strength")
    return (
        peaks.join(summits, on=[*_PEAK, "replicate"])
        .group_by("chrom", "start", "end", "signal", "summit")
        .agg((pl.col("strength") * pl.col("share")).max())
        .sort("chrom", "start", "summit")
    )


def _to_one_level(columns: Sequence[pl.Series]) -> list[float]:
    """The factors that give them all the same mean."""
    levels = [float(np.abs(column.to_numpy()).mean()) for column in columns]
    common = float(np.exp(np.mean(np.log(sorted(levels)))))
    return [common / level for level in levels]
