"""Labels from a contact matrix: the paper's cutoffs, or enrichment over what distance predicts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats, Ints
from epip.io.formats.matrices import Matrix
from epip.pairs import Pairs
from epip.samples.pixels import Pixels

ENRICHED_PERCENTILE = 0.9
# The pair's pixel may lie this much farther out than its edges are apart.
_SLACK = 50_000


class Cutoffs(NamedTuple):
    positive: float = 30
    """At least this many normalised reads."""
    negative: float = 5
    """Fewer than this many in every overlapped pixel."""


class _ByChromosome:
    """Blocks come a chromosome at a time, so one band is held."""

    def __init__(self, matrix: Matrix, reach: int) -> None:
        def load(chrom: str) -> Pixels | None:
            band = matrix.band(chrom, reach + _SLACK)
            return None if band is None else Pixels(band)

        self._pixels: Callable[[str], Pixels | None] = lru_cache(maxsize=1)(load)
        self._reach = reach


class CutoffLabels(_ByChromosome):
    def __init__(self, matrix: Matrix, reach: int, cutoffs: Cutoffs) -> None:
        super().__init__(matrix, reach)
        self._cutoffs = cutoffs

    def __call__(self, pairs: Pairs) -> pl.DataFrame:
        """`reads`, the highest pixel under the pair, and `label`."""
        pixels = self._pixels(pairs.chrom)
        reads, masked = np.full(len(pairs), np.nan), np.ones(len(pairs), bool)
        if pixels is not None and len(pairs):
            ends = pairs.enhancer_spans[pairs.enhancer], pairs.promoter_spans[pairs.promoter]
            reads, masked = pixels.under(*ends)
        negative = (reads < self._cutoffs.negative) & ~masked
        return _frame(reads >= self._cutoffs.positive, negative, reads=reads)


@dataclass(frozen=True)
class _Usual:
    mean: float
    ascending: Floats


class EnrichedLabels(_ByChromosome):
    """A pair is positive if it is in the top tenth of promoter contacts at its distance.

    The yardstick is taken from the promoters' own rows, so promoter-capture matrices work too.
    """

    def __init__(self, matrix: Matrix, reach: int, tss: dict[str, Ints]) -> None:
        super().__init__(matrix, reach)

        def usual(chrom: str, offset: int) -> _Usual:
            pixels = self._pixels(chrom)
            assert pixels is not None
            anchors = np.unique(tss.get(chrom, np.zeros(0, np.int64)) // matrix.resolution)
            values = np.sort(pixels.diagonal(anchors, offset))
            return _Usual(float(values.mean()) if len(values) else 0.0, values)

        self._usual = lru_cache(maxsize=4096)(usual)

    def __call__(self, pairs: Pairs) -> pl.DataFrame:
        """`reads`, `enrichment` (observed / expected), `percentile` at that distance, `label`."""
        reads, enrichment, percentile = np.full((3, len(pairs)), np.nan)
        if (pixels := self._pixels(pairs.chrom)) is not None:
            size = pixels.band.resolution
            first = pairs.enhancer_spans.middle[pairs.enhancer] // size
            second = pairs.promoters["tss"].to_numpy()[pairs.promoter] // size
            offset, reads = np.abs(first - second), pixels.at(first, second)
            # Within one bin, a matrix says nothing about the pair.
            known = np.flatnonzero(
                ~np.isnan(reads) & (offset > 0) & (offset * size <= self._reach + _SLACK)
            )
            known = known[np.argsort(offset[known], kind="stable")]
            for rows in np.split(known, np.flatnonzero(np.diff(offset[known])) + 1):
                if len(rows) and (usual := self._usual(pairs.chrom, int(offset[rows[0]]))).mean > 0:
                    below = sum(
                        np.searchsorted(usual.ascending, reads[rows], side)
                        for side in ("left", "right")
                    )
                    enrichment[rows] = reads[rows] / usual.mean
                    percentile[rows] = below / 2 / len(usual.ascending)
        positive, negative = percentile >= ENRICHED_PERCENTILE, percentile < ENRICHED_PERCENTILE
        return _frame(positive, negative, reads=reads, enrichment=enrichment, percentile=percentile)


def _frame(positive: Bools, negative: Bools, **measures: Floats) -> pl.DataFrame:
    label = pl.Series("label", positive.astype(np.int8)).set(pl.Series(~positive & ~negative), None)
    return pl.DataFrame(measures).fill_nan(None).with_columns(label)
