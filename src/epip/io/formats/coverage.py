"""Files that hold signal but no peaks: reads, fragments, bigWig and bedGraph. All are streamed."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from epip.errors import input_error
from epip.intervals.overlaps import PLACE
from epip.io.formats import bigfiles
from epip.io.formats.alignments import (
    ANY_READS,
    ReadRules,
    aligned_fragments,
    alignment_format,
    alignment_sizes,
)
from epip.io.formats.regions import RegionTable
from epip.io.source import Source
from epip.io.tables.cells import BED3, holds_numbers, intervals, numbers
from epip.io.tables.table import Table, table_blocks

BIGWIG, BEDGRAPH, FRAGMENTS = "bigWig", "bedGraph", "10x fragments"
# Peaks hardly ever touch, but the steps of coverage do, even with its zeros left out.
_TOUCHING = 0.25
_ROWS_TRIED = 200
_READS_IN_BED = "reads in BED"


def signal_format(source: Source) -> str | None:
    """The format of a file that cannot be peaks, from its first rows."""
    if bigfiles.is_bigwig(source):
        return BIGWIG
    if (name := alignment_format(source)) or (opening := RegionTable.peek(source)) is None:
        return name
    if opening.holds_reads:
        return opening.format
    if _are_fragments(opening):
        return _READS_IN_BED
    return BEDGRAPH if may_be_steps(opening) and are_steps(opening.spans) else None


def may_be_steps(found: RegionTable) -> bool:
    has_value = found.format == BEDGRAPH or found.table.find("value", "dataValue") == 3
    return has_value and found.table.width == 4 and not _are_fragments(found)


def _are_fragments(found: RegionTable) -> bool:
    """With their lengths they have a bedGraph's shape, but they overlap."""
    if found.format != BEDGRAPH:
        return False
    lengths = (found.spans["end"] - found.spans["start"]).cast(pl.String)
    is_length = found.table.cells(3).str.strip_prefix("-") == lengths
    return is_length.all() and 10 * _overlaps_an_earlier(found.spans).sum() > len(lengths)


def are_steps(rows: pl.DataFrame) -> bool:
    touches = pl.col("start").shift(-1).eq(pl.col("end")).over("chrom")
    return bool(rows.sort("chrom", "start").select(touches.mean().fill_null(0)).item() > _TOUCHING)


def stated_sizes(source: Source) -> dict[str, int]:
    """The chromosomes' lengths, if the file has them."""
    if bigfiles.is_bigwig(source):
        return bigfiles.bigwig_sizes(source)
    return alignment_sizes(source) if alignment_format(source) else {}


def read_fragments(
    source: Source, rules: ReadRules = ANY_READS, barcodes: bool = False
) -> Iterator[pl.DataFrame]:
    """Blocks of `chrom start end`, and `barcode` if asked for.

    Each row of a text file counts once and as it lies: pipelines shift and deduplicate those.
    """
    if alignment_format(source):
        yield from aligned_fragments(source, rules, barcodes)
        return
    if rules.drop_duplicates:
        problem = "`drop_duplicates` is for BAM, CRAM and SAM files"
        raise input_error(source, problem, "Leave it out, and remove this file's copies first")
    source.reading.format = signal_format(source) or _READS_IN_BED
    for table in table_blocks(source, BED3):
        after = table.positions["end"] + 1
        if _has_mates(table, after):
            source.reading.format, after = "pairs of reads in BEDPE", after + 3
            table = table.without(
                (table.cells("chrom") != table.cells(after - 3)) | (table.cells("chrom") == "."),
                "whose mates are not on one chromosome",
            )
            spans = _from_end_to_end(table, after - 3)
        else:
            spans = intervals(table)
        yield spans.with_columns(barcode=table.cells(after)) if barcodes else spans


def _has_mates(table: Table, at: int) -> bool:
    """Whether a second place follows the first, mostly on the same chromosome."""
    top = table.head(_ROWS_TRIED)
    is_alike = 2 * (top.cells("chrom") == top.cells(at)).sum() > len(top)
    return is_alike and holds_numbers(top, at + 1) and holds_numbers(top, at + 2)


def _from_end_to_end(table: Table, at: int) -> pl.DataFrame:
    second = replace(table, positions=dict(zip(PLACE, range(at, at + 3), strict=True)))
    ours, theirs = intervals(table), intervals(second)
    return ours.with_columns(
        start=pl.min_horizontal("start", theirs["start"]),
        end=pl.max_horizontal("end", theirs["end"]),
    )


def read_steps(source: Source) -> Iterator[pl.DataFrame]:
    """A bedGraph, in blocks of `chrom start end value`."""
    source.reading.format = BEDGRAPH
    for table in table_blocks(source, BED3):
        table = replace(table, positions={**table.positions, "value": table.positions["end"] + 1})
        values, spans = numbers(table, "value", required=False), intervals(table)
        table.count_odd(values.is_null(), "without a value, taken as 0")
        table.refuse(
            _overlaps_an_earlier(spans),
            "the row overlaps another, which a bedGraph's rows never do",
            "If these are reads or fragments, keep the first three columns; give tracks that were "
            "joined as files of their own",
        )
        yield spans.with_columns(value=values.fill_null(0))


def _overlaps_an_earlier(spans: pl.DataFrame) -> pl.Series:
    """For each row. A shared base is let pass, as it comes from counting from 1."""
    overlaps = pl.col("start") + 1 < pl.col("end").cum_max().shift()
    return spans.select(overlaps.over("chrom", order_by="start").fill_null(False)).to_series()
