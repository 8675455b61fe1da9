"""A pair is positive if its enhancer overlaps one anchor of a loop and its promoter the other."""

import numpy as np
import polars as pl

from epip.pairs import Pairs
from epip.samples.loops import Loops


class LoopLabels:
    def __init__(self, loops: pl.DataFrame) -> None:
        self._loops = Loops.of(loops)

    def __call__(self, pairs: Pairs) -> pl.DataFrame:
        """`label`, which is null on a chromosome where no loop was called."""
        ends = pairs.enhancer_spans, pairs.promoter_spans, pairs.enhancer, pairs.promoter
        joined = self._loops.joins(pairs.chrom, *ends)
        if joined is None:
            return pl.select(label=pl.repeat(None, len(pairs), dtype=pl.Int8))
        return pl.DataFrame({"label": joined.astype(np.int8)})
