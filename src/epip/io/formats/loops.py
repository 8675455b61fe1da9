"""Loop lists: HiCCUPS, BEDPE, ChIA-PET, CHiCAGO, Fit-Hi-C, and WashU's longrange."""

import numpy as np
import polars as pl

from epip.io.formats.recognition import by_headings, with_aliases
from epip.io.source import Source
from epip.io.tables.cells import BED3, chromosomes, coordinates, intervals, numbers
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, read_table
from epip.reading import FROM_0

_COLUMNS = with_aliases(
    "loops",
    Column("chrom1", ("chr1", "chromosome1", "seqnames1", "bin1_chr"), 0),
    Column("start1", ("x1", "bin1_start"), 1, numeric=True),
    Column("end1", ("x2", "bin1_end"), 2, numeric=True),
    Column("chrom2", ("chr2", "chromosome2", "seqnames2", "bin2_chromosome"), 3),
    Column("start2", ("y1", "bin2_start"), 4, numeric=True),
    Column("end2", ("y2", "bin2_end"), 5, numeric=True),
)
_MIDDLES = with_aliases(
    "loops",
    *(Column(f"chrom{end}", (f"chr{end}",)) for end in "12"),
    *(Column(f"middle{end}", numeric=True) for end in "12"),
)
_MAX_FDR = 0.05
_WIDEST_BIN = 50_000


def read_loops(source: Source) -> pl.DataFrame:
    """`chrom start end chrom2 start2 end2`."""
    table = read_table(source, _MIDDLES, _COLUMNS, BED3)
    tool, has_second = by_headings(table, "loops"), "chrom2" in table.positions
    source.reading.format = tool.name if tool else "BEDPE" if has_second else "longrange"
    table.name_unused(table.find("q-value") if "middle1" in table.positions else None)
    if not has_second:
        return _longrange(table)
    if "middle1" in table.positions:
        return _between_middles(table)
    first, second = (
        intervals(
            table, (f"chrom{n}", f"start{n}", f"end{n}"), from_one=bool(tool and tool.from_one)
        )
        for n in "12"
    )
    return first.hstack(second.select(pl.all().name.suffix("2")))


def _between_middles(table: Table) -> pl.DataFrame:
    """Fit-Hi-C lists every pair of bins that it tested, each by its middle."""
    table.source.reading.coordinates = FROM_0
    middles = np.concatenate([coordinates(table, f"middle{n}") for n in "12"])
    half = max(min(int(np.gcd.reduce(middles)), _WIDEST_BIN // 2), 1)
    if (fdr := table.find("q-value")) is not None:
        table = table.without(numbers(table, fdr) > _MAX_FDR, f"with q over {_MAX_FDR}")
    anchors = {}
    for n, suffix in (("1", ""), ("2", "2")):
        middle = coordinates(table, f"middle{n}")
        anchors[f"chrom{suffix}"] = chromosomes(table, f"chrom{n}")
        anchors |= {f"start{suffix}": (middle - half).clip(0), f"end{suffix}": middle + half}
    return pl.DataFrame(anchors)


def _longrange(table: Table) -> pl.DataFrame:
    """BED3, then the other anchor and a score, as in `chr1:897120-907120,3.25`."""
    cells = table.cells(3)
    parts = cells.str.extract(r"^([^:]+:\d+-\d+)(?:,|$)").str.extract_all(r"[^:-]+")
    remedy = "Give BEDPE, with the columns chrom1, start1, end1, chrom2, start2, end2"
    table.refuse(parts.is_null(), "{} is not a second anchor", remedy, cells)
    other = Table(table.source, table.lines, parts, None, {"chrom": 0, "start": 1, "end": 2})
    return intervals(table).hstack(intervals(other).select(pl.all().name.suffix("2")))
