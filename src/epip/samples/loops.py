"""Which pairs a list of loops joins."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.arrays import Bools, Ints
from epip.intervals.overlaps import Intervals, by_chromosome


@dataclass(frozen=True)
class Loops:
    by_chromosome: dict[str, pl.DataFrame]
    """Each loop twice, once from either anchor."""

    @classmethod
    def of(cls, loops: pl.DataFrame) -> "Loops":
        within = loops.filter(pl.col("chrom") == pl.col("chrom2"))
        mirrored = within.with_columns(start="start2", end="end2", start2="start", end2="end")
        return cls(by_chromosome(pl.concat([within, mirrored])))

    def joins(
        self, chrom: str, these: Intervals, those: Intervals, this: Ints, that: Ints
    ) -> Bools | None:
        """Whether `these[this]` is on one anchor of a loop and `those[that]` on the other.

        None on a chromosome where no loop was called.
        """
        if (loops := self.by_chromosome.get(chrom)) is None:
            return None
        near, near_loop = Intervals.of(loops).join(these)
        far, far_loop = Intervals.of(loops, "start2", "end2").join(those)
        linked = pl.DataFrame({"near": near, "loop": near_loop}).join(
            pl.DataFrame({"far": far, "loop": far_loop}), on="loop"
        )
        keys = (linked["near"] * len(those) + linked["far"]).to_numpy()
        return np.isin(this * len(those) + that, keys)
