"""Loop lists: HiCCUPS, BEDPE, ChIA-PET, and WashU's longrange."""

import polars as pl

from epip.io.source import Source
from epip.io.tables.cells import BED3, intervals
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, read_table

_COLUMNS = (
    Column("chrom1", ("chr1", "chromosome1", "seqnames1", "bin1_chr"), 0),
    Column("start1", ("x1", "bin1_start"), 1, numeric=True),
    Column("end1", ("x2", "bin1_end"), 2, numeric=True),
    Column("chrom2", ("chr2", "chromosome2", "seqnames2", "bin2_chromosome"), 3),
    Column("start2", ("y1", "bin2_start"), 4, numeric=True),
    Column("end2", ("y2", "bin2_end"), 5, numeric=True),
)


def read_loops(source: Source) -> pl.DataFrame:
    """`chrom start end chrom2 start2 end2`."""
    table = read_table(source, _COLUMNS, BED3)
    if "chrom2" not in table.positions:
        return _longrange(table)
    first = intervals(table, ("chrom1", "start1", "end1"))
    second = intervals(table, ("chrom2", "start2", "end2"))
    return first.hstack(second.select(pl.all().name.suffix("2")))


def _longrange(table: Table) -> pl.DataFrame:
    """BED3, then the other anchor and a score, as in `chr1:897120-907120,3.25`."""
    cells = table.cells(3)
    parts = cells.str.extract(r"^([^:]+:\d+-\d+)(?:,|$)").str.extract_all(r"[^:-]+")
    remedy = "Give BEDPE, with the columns chrom1, start1, end1, chrom2, start2, end2"
    table.refuse(parts.is_null(), "{} is not a second anchor", remedy, cells)
    other = Table(table.source, table.lines, parts, None, {"chrom": 0, "start": 1, "end": 2})
    return intervals(table).hstack(intervals(other).select(pl.all().name.suffix("2")))
