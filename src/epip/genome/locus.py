"""Find the place that a user names: a gene, or a region as browsers write it."""

import re
from dataclasses import dataclass

import polars as pl

from epip.errors import EpipError, unknown
from epip.genome.gene_names import gene_key
from epip.intervals.chromosomes import canonical

_REGION = re.compile(
    r"(?P<chrom>\S+):(?P<first>\d[\d,]{0,13})(?:[-\u2013](?P<last>\d[\d,]{0,13}))?"
)


@dataclass(frozen=True)
class Region:
    chrom: str
    start: int
    end: int

    def __str__(self) -> str:
        return f"{self.chrom}:{self.start + 1:,}-{self.end:,}"

    def overlapping(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(
            pl.col("chrom") == self.chrom, pl.col("end") > self.start, pl.col("start") < self.end
        )

    def widened(self, margin: int) -> "Region":
        return Region(self.chrom, max(self.start - margin, 0), self.end + margin)


def parse_region(text: str) -> Region | None:
    """`chr1:1,001-2,000` counts from 1 and includes its end. None if the text is not a region."""
    if not (match := _REGION.fullmatch(text.strip())):
        return None
    first, last = (
        int(n.replace(",", "")) for n in (match["first"], match["last"] or match["first"])
    )
    if first > last:
        raise EpipError(f"The region {text} starts after its end. Write it as chr1:1000-2000.")
    return Region(canonical(match["chrom"]), max(first - 1, 0), last)


def find_gene(genes: pl.DataFrame, name: str) -> pl.DataFrame:
    """The rows with this symbol or id, in any letter case, with or without the id's version."""
    spellings = pl.col("gene", "gene_id", "name").str.to_uppercase()
    unversioned = gene_key("gene_id", any_id=True)
    wanted = name.strip().upper()
    found = genes.filter(pl.any_horizontal(spellings == wanted) | (unversioned == wanted))
    if found.is_empty():
        raise unknown("gene", name, genes["gene"].unique().sort())
    return found
