"""Variants from a VCF, streamed."""

import re

import polars as pl

from epip.errors import input_error
from epip.io.formats.variant_places import placed
from epip.io.source import Source
from epip.io.tables.table import Table
from epip.io.tables.text import MAX_ROWS, line_blocks

_FIELDS = {"chrom": 0, "position": 1, "id": 2, "ref": 3, "alt": 4, "info": 7}
# PLINK 2 starts its tables' headers alike, and goes on with columns of its own.
_OPENING = re.compile(r"(?i)##fileformat=VCF|#CHROM\s+POS\s+ID\s+REF\s+ALT(\s*$|\s+QUAL\s+FILTER)")


def is_vcf(first_lines: list[str]) -> bool:
    return any(map(_OPENING.match, first_lines))


def read_vcf(source: Source) -> pl.DataFrame:
    """`chrom start end ref alt variant pip set`."""
    source.reading.format, parts, count = "VCF", [], 0
    source.reading.odd_rows.clear()
    for block in line_blocks(source):
        lines = block.filter(~pl.col("text").str.contains(r"^\s*(#|$)"))
        # Genotype columns can be most of the file, so only the first eight are split.
        cells = lines["text"].str.extract(r"^\s*((?:\S+\s*){1,8})").str.extract_all(r"\S+")
        parts.append(_rows(Table(source, lines["line"], cells, None, _FIELDS)))
        if (count := count + len(lines)) > MAX_ROWS:
            raise input_error(source, f"more than {MAX_ROWS:,} variants", "Split it by chromosome")
    if not count:
        raise input_error(source, "the file has no variants", "Check the step that wrote it")
    return pl.concat(parts)


def _rows(table: Table) -> pl.DataFrame:
    def info(key: str) -> pl.Series:
        return table.cells("info").str.extract(rf"(?:^|;){key}=-?([^;,]+)")

    ref, alt = table.text("ref"), table.cells("alt")
    rows = placed(table, ref.str.len_bytes())
    length = info("SVLEN").cast(pl.Int64, strict=False)
    by_length = pl.when(alt.str.contains(r"^<(DEL|DUP|INV|CNV)")).then(pl.col("start") + 1 + length)
    last = pl.coalesce(info("END").cast(pl.Int64, strict=False), by_length)
    return rows.with_columns(
        ref,
        alt,
        variant=table.cells("id"),
        end=pl.when(pl.col("start").is_not_null()).then(pl.max_horizontal("end", last)),
        pip=info("PIP").cast(pl.Float64, strict=False),
        set=info("CS"),
    )
