"""Whether peaks pile up where they should, which shows that two files share an assembly."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
import polars as pl

from epip.intervals.overlaps import Intervals, shared_chromosomes

TSS_MARGIN = 250
MOTIF_MARGIN = 50
_CONTROL_SHIFTS = (-47_000, -31_000, -19_000, 19_000, 31_000, 47_000)
_WIDEST_PEAK = 20_000
_SIGMAS = 4
_MOST_ASKED = 4


@dataclass(frozen=True)
class Pileup:
    sites: int
    """Sites on the stretches of chromosome that have peaks."""
    observed: int
    """Those with a peak."""
    expected: float
    """The same, for positions a few tens of kb away."""

    @property
    def enrichment(self) -> float:
        return (self.observed + 1) / (self.expected + 1)

    @property
    def is_absent(self) -> bool:
        """True only with enough counts to be sure, so that small files pass."""
        # Some coordinates agree between releases, which lifts a sparse file's enrichment most.
        # Matching ENCODE files lie well above this line; hg19 with hg38 stays under it.
        least = min(1 + 0.25 * sqrt(self.sites / max(self.expected, 1)), _MOST_ASKED)
        needed = min(least * self.expected, (self.expected + self.sites) / 2)
        return self.observed < needed - _SIGMAS * sqrt(needed)

    @property
    def is_depleted(self) -> bool:
        return self.is_absent and self.observed < self.expected / 2


def pileup(peaks: pl.DataFrame, sites: pl.DataFrame, margin: int) -> Pileup:
    """Count the `chrom position` sites within `margin` of a peak."""
    count, observed, expected = 0, 0, 0.0
    narrow = peaks.filter(pl.col("end") - pl.col("start") <= _WIDEST_PEAK)
    for _, rows, peak_rows in shared_chromosomes(sites, narrow):
        spans = Intervals.of(peak_rows).padded(margin)
        at = np.unique(rows["position"].to_numpy())
        at = at[(at >= spans.start.min()) & (at < spans.end.max())]
        hits = [
            int(np.count_nonzero(spans.count(Intervals(at + shift, at + shift + 1))))
            for shift in (0, *_CONTROL_SHIFTS)
        ]
        count += len(at)
        observed += hits[0]
        expected += float(np.mean(hits[1:]))
    return Pileup(count, observed, expected)
