"""Small BED-like tables: chromatin states, motif hits, named regions and chromosome sizes."""

import polars as pl

from epip.io.formats.bigfiles import with_bigbed_as_text
from epip.io.source import Source
from epip.io.tables.cells import (
    BED3,
    CHROM,
    chromosomes,
    coordinates,
    holds_numbers,
    intervals,
    numbers,
    strands,
)
from epip.io.tables.layout import Column
from epip.io.tables.table import read_table


def read_named_regions(source: Source) -> pl.DataFrame:
    """`chrom start end name`: BED4, such as ChromHMM states or lifted enhancers."""
    table = read_table(with_bigbed_as_text(source), (*BED3, Column("name", ("state", "gene"), 3)))
    source.reading.format = "a table" if table.header else "BED"
    return intervals(table).with_columns(name=table.text("name"))


def read_motifs(source: Source) -> pl.DataFrame:
    """`chrom start end score strand`: BED6, where a higher score is a better match."""
    table = read_table(with_bigbed_as_text(source), (*BED3, Column("strand", position=5)))
    source.reading.format = "a table" if table.header else "BED"
    column = table.find("score") if table.header else 4
    scored = column is not None and holds_numbers(table, column)
    score = numbers(table, column or 4) if scored else pl.lit(1.0)
    return intervals(table).with_columns(score=score, strand=strands(table, "strand"))


def read_sizes(source: Source) -> dict[str, int]:
    """A chrom.sizes file, or a FASTA index."""
    table = read_table(source, (CHROM, Column("size", ("length",), 1, numeric=True)))
    return dict(zip(chromosomes(table), coordinates(table, "size"), strict=True))
