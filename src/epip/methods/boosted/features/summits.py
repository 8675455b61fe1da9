"""Weighted points from summits and strengths, alike for any caller and any length of contig."""

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.intervals.overlaps import Intervals, by_chromosome, expand_runs
from epip.intervals.points import Points
from epip.io.formats.peaks import whole_peaks
from epip.methods.boosted.features.ranks import (
    CHANCE,
    MOST_PROMOTION,
    POINT_SCALES,
    Ranked,
    mid_ranks,
    tiles_of,
    weight_at,
)

# A shorter contig has too few peaks for ranks of its own, and takes those of the whole file.
SHORTEST_OWN_MB = 10
# A longer gap between peaks is a centromere, or lies between the loci of a targeted experiment.
_LONGEST_GAP = 2_000_000
_LEAST_SPAN = 20_000
# One caller's wide peak is another's row of sites, so its flanks get lesser sites.
_FLANK_STEP = 500
_FLANK_SITES = 10
_FLANK_SHARE = 0.25


def rank_summits(assay: str, peaks: pl.DataFrame) -> dict[str, Ranked]:
    """Weighted points for each chromosome. `assay` is `open` for DNase and ATAC."""
    by_chrom = by_chromosome(_prepared(peaks, assay in POINT_SCALES))
    locate = _summits if assay in POINT_SCALES else _tiles
    sites = {chrom: locate(rows) for chrom, rows in by_chrom.items()}
    spans = {chrom: covered_mb(position) for chrom, (position, _, _) in sites.items()}
    everywhere = np.sort(np.concatenate([strength for _, strength, _ in sites.values()]))
    file_mb = sum(spans.values())
    ranked = {}
    for chrom, (position, strength, reach) in sites.items():
        rank = mid_ranks(strength, everywhere) / file_mb
        if spans[chrom] >= SHORTEST_OWN_MB:
            rank = np.maximum(mid_ranks(strength) / spans[chrom], rank / MOST_PROMOTION - CHANCE)
        ranked[chrom] = Ranked(Points(position, weight_at(assay, rank)), reach)
        if assay == "open":
            ranked[chrom] = _with_flanks(ranked[chrom], Intervals.of(by_chrom[chrom]))
    return ranked


def covered_mb(ascending: Ints) -> float:
    """The length that these positions are a sample of."""
    gaps = np.minimum(np.diff(ascending), _LONGEST_GAP)
    return max(float(gaps.sum()) * (1 + 2 / max(len(gaps), 1)), _LEAST_SPAN) / 1e6


def _prepared(peaks: pl.DataFrame, is_point: bool) -> pl.DataFrame:
    """With every summit filled in, and a `signal` from 0 to 1, in the order of the summits."""
    strength, width = peaks["strength"].to_numpy(), (peaks["end"] - peaks["start"]).to_numpy()
    if is_point and strength.min() == strength.max():
        strength = width.astype(float)  # All that such a file says of strength.
    return peaks.with_columns(
        pl.col("summit").fill_null((pl.col("start") + pl.col("end")) // 2),
        signal=(strength - min(strength.min(), 0)) / (np.abs(strength).max() or 1.0),
    ).sort("summit", "start", "end", maintain_order=True)


def _summits(peaks: pl.DataFrame) -> tuple[Ints, Floats, Ints]:
    reach = (peaks["end"] - peaks["start"]) // 2
    return peaks["summit"].to_numpy(), peaks["signal"].to_numpy(), reach.to_numpy()


def _tiles(peaks: pl.DataFrame) -> tuple[Ints, Floats, Ints]:
    return tiles_of(whole_peaks(peaks))


def _with_flanks(summits: Ranked, peaks: Intervals) -> Ranked:
    at, weight = summits.points.position, summits.points.weight
    # A flank ends at the peak's edge, or halfway to the next summit.
    halfway = (at[1:] + at[:-1]) // 2
    low = np.maximum(peaks.start, np.concatenate([peaks.start[:1], halfway]))
    high = np.minimum(peaks.end, np.concatenate([halfway, peaks.end[-1:]]))
    left, right = (np.clip(room // _FLANK_STEP, 0, _FLANK_SITES) for room in (at - low, high - at))
    summit, step = expand_runs(-left, right + 1)
    position = at[summit] + step * _FLANK_STEP
    order = np.argsort(position, kind="stable")
    shares = np.where(step == 0, 1, _FLANK_SHARE)
    reach = np.where(step == 0, summits.reach[summit], _FLANK_STEP // 2)
    return Ranked(Points(position[order], (weight[summit] * shares)[order]), reach[order])
