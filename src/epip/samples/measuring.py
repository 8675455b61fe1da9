"""Reads and coverage, summed over regions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.errors import input_error
from epip.intervals.overlaps import Intervals, by_chromosome
from epip.io.formats import bigfiles
from epip.io.formats.alignments import ReadRules, alignment_format
from epip.io.formats.coverage import BIGWIG, may_be_steps, read_fragments, read_steps
from epip.io.formats.regions import RegionTable
from epip.io.source import Source


@dataclass(frozen=True)
class Regions:
    """Places to measure at, indexed once for all the blocks of a file."""

    table: pl.DataFrame

    def __len__(self) -> int:
        return len(self.table)

    def overlaps(self, block: pl.DataFrame) -> Iterator[tuple[Ints, Ints, Ints]]:
        """For each chromosome, every overlap: the region, the block's row and the bases shared."""
        numbered = block.select("chrom", "start", "end").with_row_index("row")
        for chrom, rows in by_chromosome(numbered).items():
            if chrom in self._by_chromosome:
                (numbers, ours), theirs = self._by_chromosome[chrom], Intervals.of(rows)
                row, region = ours.join(theirs)
                first = np.maximum(ours.start[region], theirs.start[row])
                bases = np.minimum(ours.end[region], theirs.end[row]) - first
                yield numbers[region], rows["row"].to_numpy()[row], bases

    @cached_property
    def _by_chromosome(self) -> dict[str, tuple[Ints, Intervals]]:
        parts = by_chromosome(self.table.with_row_index("row"))
        return {
            c: (rows["row"].to_numpy().astype(np.int64), Intervals.of(rows))
            for c, rows in parts.items()
        }


def holds_coverage(source: Source) -> bool:
    """As opposed to reads."""
    if bigfiles.is_bigwig(source):
        return True
    opening = None if alignment_format(source) else RegionTable.peek(source)
    return opening is not None and may_be_steps(opening)


def mean_coverage(source: Source, regions: pl.DataFrame, is_atac: bool | None = None) -> Floats:
    """Over each region, from a bigWig, a bedGraph or reads."""
    source.reading.signal = "mean coverage"
    if bigfiles.is_bigwig(source):
        source.reading.format = BIGWIG
        return checked(source, bigfiles.mean_signal(source, regions))
    places, totals = Regions(regions), np.zeros(len(regions))
    for block in (
        read_steps(source) if holds_coverage(source) else read_fragments(source, ReadRules(is_atac))
    ):
        values = block["value"].to_numpy() if "value" in block else np.ones(len(block))
        for region, row, bases in places.overlaps(block):
            np.add.at(totals, region, bases * values[row])
    return checked(source, totals / (regions["end"] - regions["start"]).to_numpy())


def checked(source: Source, signal: Floats) -> Floats:
    if not np.any(signal > 0):
        remedy = "Check that both are on one assembly, and name chromosomes alike"
        raise input_error(source, "no signal at any peak", remedy)
    return signal
