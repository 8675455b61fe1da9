"""What was measured in the sample besides peaks: its RNA, its loops and its contact map."""

from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.io.formats.matrices import BEST, Matrix
from epip.samples.expression import is_expressed
from epip.samples.loaded import LoadedSample
from epip.samples.loops import Loops
from epip.samples.pixels import Pixels, open_matrix

_REACH = 2_000_000
# Finer pixels hold too few reads, so their neighbours are added up to about this length.
_SMOOTHING = 12_000
# Draws an empty pixel up from minus infinity.
_FLOOR = 0.25


class ContactMap:
    def __init__(self, matrix: Matrix) -> None:
        def load(chrom: str) -> Pixels | None:
            band = matrix.band(chrom, _REACH)
            return None if band is None else Pixels(band)

        # A matrix file has one reader, and blocks come a chromosome at a time.
        self._load, self._lock = lru_cache(maxsize=2)(load), Lock()
        self._size = matrix.resolution

    def log_enrichment(self, chrom: str, these: Ints, those: Ints) -> Floats:
        """NaN where the map cannot say: masked bins, one bin, or beyond 2 Mb."""
        with self._lock:
            pixels = self._load(chrom)
        if pixels is None:
            return np.full(len(these), np.nan)
        first, second = these // self._size, those // self._size
        ratio = pixels.enrichment(first, second, min(_SMOOTHING // self._size, 2))
        can_say = (first != second) & (np.abs(these - those) <= _REACH)
        return np.where(can_say, np.log((ratio + _FLOOR) / (1 + _FLOOR)), np.nan)


@dataclass(frozen=True)
class Measured:
    has_rna: pl.Series | None = None
    """For each of the reference's genes; null for one that is not listed."""
    loops: Loops | None = None
    contacts: ContactMap | None = None

    @classmethod
    def of(cls, sample: LoadedSample) -> "Measured":
        return cls(
            None if sample.expression is None else is_expressed(sample.expression),
            None if sample.loops is None else Loops.of(sample.loops),
            None if sample.contacts is None else ContactMap(open_matrix(sample, None, BEST)),
        )
