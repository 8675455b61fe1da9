"""A peak file as another caller, depth or pipeline might have left it. For training only."""

import polars as pl

from epip.genome.lift import lift
from epip.intervals.overlaps import with_clusters
from epip.io.formats.peaks import Peaks
from epip.seeds import random_for


def lifted(peaks: pl.DataFrame, chain: pl.DataFrame) -> pl.DataFrame:
    """Each peak moves with its summit, or its middle."""
    at = pl.coalesce("summit", (pl.col("start") + pl.col("end")) // 2)
    points = peaks.select("chrom", start=at, end=at + 1)
    found = lift(points, chain, 1)
    shift = found["start"] - points["start"].gather(found["row"])
    moved = peaks[found["row"]].with_columns(
        found["chrom"], pl.col("start", "end", "summit") + shift
    )
    return Peaks.of(moved.filter(pl.col("start") >= 0)).table


def thinned(peaks: pl.DataFrame, count: int, noise: float = 0.5) -> pl.DataFrame:
    """A shallower experiment: noisier strengths, and only the highest of them."""
    error = random_for("thinned", len(peaks), count).lognormal(0, noise, len(peaks))
    noisy = peaks.with_columns(pl.col("signal", "strength") * error)
    return Peaks.of(noisy.top_k(count, by=["strength", "start"])).table


def merged(peaks: pl.DataFrame, margin: int, keep_summit: bool = True) -> pl.DataFrame:
    """Widened by `margin`, with those that then overlap made one."""
    wide = peaks.with_columns((pl.col("start") - margin).clip(0), pl.col("end") + margin)
    at = pl.coalesce("summit", (pl.col("start") + pl.col("end")) // 2)
    highest = at.sort_by("strength", "start").last()
    joined = (
        with_clusters(wide)
        .group_by("chrom", "cluster")
        .agg(pl.min("start"), pl.max("end", "signal", "strength"), highest.alias("summit"))
    )
    return Peaks.of(joined if keep_summit else joined.drop("summit")).table


def without_signal(peaks: pl.DataFrame) -> pl.DataFrame:
    """As BED3."""
    return Peaks.of(peaks.select("chrom", "start", "end", signal=1.0)).table
