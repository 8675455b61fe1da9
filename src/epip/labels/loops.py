"""A pair is positive if its enhancer overlaps one anchor of a loop and its promoter the other."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.intervals.overlaps import Intervals, by_chromosome
from epip.pairs import Pairs


@dataclass(frozen=True)
class LoopLabels:
    loops: dict[str, pl.DataFrame]
    """Each loop twice, once from either anchor."""

    @classmethod
    def of(cls, loops: pl.DataFrame) -> "LoopLabels":
        within = loops.filter(pl.col("chrom") == pl.col("chrom2"))
        mirrored = within.with_columns(start="start2", end="end2", start2="start", end2="end")
        return cls(by_chromosome(pl.concat([within, mirrored])))

    def __call__(self, pairs: Pairs) -> pl.DataFrame:
        """`label`, which is null on a chromosome where no loop was called."""
        loops = self.loops.get(pairs.chrom)
        if loops is None:
            return pl.select(label=pl.repeat(None, len(pairs), dtype=pl.Int8))
        enhancer, near_loop = Intervals.of(loops).join(pairs.enhancer_spans)
        promoter, far_loop = Intervals.of(loops, "start2", "end2").join(pairs.promoter_spans)
        linked = pl.DataFrame({"enhancer": enhancer, "loop": near_loop}).join(
            pl.DataFrame({"promoter": promoter, "loop": far_loop}), on="loop"
        )
        count = len(pairs.promoters)
        keys = (linked["enhancer"] * count + linked["promoter"]).to_numpy()
        positive = np.isin(pairs.enhancer * count + pairs.promoter, keys)
        return pl.DataFrame({"label": positive.astype(np.int8)})
