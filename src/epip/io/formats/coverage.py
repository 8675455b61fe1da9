"""Files that hold signal but no peaks: reads, fragments, bigWig and bedGraph. All are streamed."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from epip.io.formats import bigfiles
from epip.io.formats.alignments import aligned_fragments, alignment_format, alignment_sizes
from epip.io.formats.regions import RegionTable
from epip.io.source import Source
from epip.io.tables.cells import BED3, intervals, numbers
from epip.io.tables.table import table_blocks

BIGWIG, BEDGRAPH, FRAGMENTS = "bigWig", "bedGraph", "10x fragments"
# Peaks hardly ever touch, but the steps of coverage do, even with its zeros left out.
_TOUCHING = 0.25


def signal_format(source: Source) -> str | None:
    """The format of a file that cannot be peaks, from its first rows."""
    if bigfiles.is_bigwig(source):
        return BIGWIG
    if (name := alignment_format(source)) or (opening := RegionTable.peek(source)) is None:
        return name
    if opening.holds_reads:
        return opening.format
    return BEDGRAPH if may_be_steps(opening) and are_steps(opening.spans) else None


def may_be_steps(found: RegionTable) -> bool:
    has_value = found.format == BEDGRAPH or found.table.find("value", "dataValue") == 3
    return has_value and found.table.width == 4


def are_steps(rows: pl.DataFrame) -> bool:
    touches = pl.col("start").shift(-1).eq(pl.col("end")).over("chrom")
    return bool(rows.sort("chrom", "start").select(touches.mean().fill_null(0)).item() > _TOUCHING)


def stated_sizes(source: Source) -> dict[str, int]:
    """The chromosomes' lengths, if the file has them."""
    if bigfiles.is_bigwig(source):
        return bigfiles.bigwig_sizes(source)
    return alignment_sizes(source) if alignment_format(source) else {}


def read_fragments(
    source: Source, is_atac: bool | None, barcodes: bool = False
) -> Iterator[pl.DataFrame]:
    """Blocks of `chrom start end`, and `barcode` if asked for.

    Each row of a text file counts once and as it lies: pipelines shift and deduplicate those.
    """
    if alignment_format(source):
        yield from aligned_fragments(source, is_atac, barcodes)
        return
    source.reading.format = signal_format(source) or "reads in BED"
    for table in table_blocks(source, BED3):
        spans = intervals(table)
        yield (
            spans.with_columns(barcode=table.cells(table.positions["end"] + 1))
            if barcodes
            else spans
        )


def read_steps(source: Source) -> Iterator[pl.DataFrame]:
    """A bedGraph, in blocks of `chrom start end value`."""
    source.reading.format = BEDGRAPH
    for table in table_blocks(source, BED3):
        table = replace(table, positions={**table.positions, "value": table.positions["end"] + 1})
        values = numbers(table, "value", required=False)
        table.count_odd(values.is_null(), "without a value, taken as 0")
        yield intervals(table).with_columns(value=values.fill_null(0))
