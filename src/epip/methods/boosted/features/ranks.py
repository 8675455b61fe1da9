"""Put every peak file on one scale, whatever its caller, depth or unit of signal.

A site's weight falls with its rank per Mb: how many stronger sites lie in an average Mb of its
chromosome. So weak peaks at the end of a deeper list change nothing for the strong ones, and a
file of one chromosome gives the weights that the whole genome would. Broad marks are first cut
into 1 kb tiles, because one caller's domain is another's run of small peaks.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.intervals.overlaps import Intervals, by_chromosome, expand_runs
from epip.intervals.points import Points
from epip.io.formats.peaks import whole_peaks

TILE = 1_000
# The rank per Mb at which the weight has fallen to 1/e, or to 1/2 for the long-tailed two.
POINT_SCALES = {"open": 3, "CTCF": 8, "RAD21": 4, "SMC3": 4, "POL2": 3}
_TILE_SCALES = {
    "H3K27ac": 8,
    "H3K9ac": 8,
    "H3K4me3": 6,
    "H3K4me2": 12,
    "H3K4me1": 20,
    "H3K27me3": 60,
    "H3K36me3": 60,
    "H3K79me2": 40,
    "H4K20me1": 60,
}
_LONG_TAILED = ("open", "H3K27ac")
_SHORTEST_SPAN = 1_000_000
# The few stray peaks of an absent chromosome must not all rank as its strongest.
MOST_PROMOTION = 3
CHANCE = 0.2


@dataclass(frozen=True)
class Ranked:
    """One assay on one chromosome."""

    points: Points
    reach: Ints
    """Half of each peak's width."""


NO_PEAKS = Ranked(Points(np.zeros(0, np.int64), np.zeros(0)), np.zeros(0, np.int64))


def rank_midpoints(assay: str, summits: pl.DataFrame) -> dict[str, Ranked]:
    """Weighted points for each chromosome. `assay` is `open` for DNase and ATAC."""
    peaks = whole_peaks(summits)
    signal = peaks["signal"].to_numpy()
    unit = np.abs(signal).max() or 1.0
    scaled = peaks.with_columns(signal=(signal - min(signal.min(), 0)) / unit)
    locate = _peak_centres if assay in POINT_SCALES else tiles_of
    sites = {chrom: locate(rows) for chrom, rows in by_chromosome(scaled).items()}
    everywhere = np.sort(np.concatenate([strength for _, strength, _ in sites.values()]))
    genome_mb = sum(span_mb(position) for position, _, _ in sites.values())
    ranked = {}
    for chrom, (position, strength, reach) in sites.items():
        rank = np.maximum(
            mid_ranks(strength) / span_mb(position),
            mid_ranks(strength, everywhere) / genome_mb / MOST_PROMOTION - CHANCE,
        )
        ranked[chrom] = Ranked(Points(position, weight_at(assay, rank)), reach)
    return ranked


def weight_at(assay: str, rank: Floats) -> Floats:
    """From the rank per Mb."""
    scale = {**POINT_SCALES, **_TILE_SCALES}[assay]
    return 1 / (1 + rank / scale) if assay in _LONG_TAILED else np.exp(-rank / scale)


def mid_ranks(values: Floats, ascending: Floats | None = None) -> Floats:
    """How many of `ascending` (by default the values themselves) are larger; ties count half."""
    levels, level = np.unique(values, return_inverse=True)
    among = np.sort(values) if ascending is None else ascending
    below = np.searchsorted(among, levels, "left") + np.searchsorted(among, levels, "right")
    return np.asarray(len(among) - below / 2)[level]


def span_mb(ascending: Ints) -> float:
    return max(int(ascending[-1] - ascending[0]), _SHORTEST_SPAN) / 1e6


def _peak_centres(peaks: pl.DataFrame) -> tuple[Ints, Floats, Ints]:
    spans = Intervals.of(peaks)
    order = np.argsort(spans.middle, kind="stable")
    return (
        spans.middle[order],
        peaks["signal"].to_numpy()[order],
        (spans.end - spans.start)[order] // 2,
    )


def tiles_of(peaks: pl.DataFrame) -> tuple[Ints, Floats, Ints]:
    spans = Intervals.of(peaks)
    peak, tile = expand_runs(spans.start // TILE, (spans.end - 1) // TILE + 1)
    bases = np.minimum(spans.end[peak], (tile + 1) * TILE) - np.maximum(
        spans.start[peak], tile * TILE
    )
    tiles, slot = np.unique(tile, return_inverse=True)
    # Single precision lets equal tiles tie, however the signal's unit rounded their sums.
    mass = np.bincount(slot, bases * peaks["signal"].to_numpy()[peak]).astype(np.float32)
    return tiles * TILE + TILE // 2, mass, np.full(len(tiles), TILE // 2)
