"""Tell which tool wrote a table, by its headings or by what its columns hold."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import polars as pl

from epip.io.formats.tools import TOOLS, Kind, Tool
from epip.io.tables.cells import holds_numbers, is_missing
from epip.io.tables.layout import Column, header_key
from epip.io.tables.table import Table

_ROWS_TRIED = 2_000
# In a larger table, so many rows are more than a few faulty ones.
_MOSTLY = 0.9
_FEWEST_READS = 50

Test = Callable[[Table, int], bool]


def _like(pattern: str) -> Test:
    def test(table: Table, at: int) -> bool:
        cells = table.cells(at).drop_nulls()
        return len(cells) > 0 and cells.str.contains(f"^(?:{pattern})$").sum() >= _MOSTLY * len(
            cells
        )

    return test


def _floats(table: Table, at: int | str) -> pl.Series:
    return table.cells(at).cast(pl.Float64, strict=False)


def _is_number(table: Table, at: int) -> bool:
    return holds_numbers(table, at) or is_missing(table.cells(at)).all()


def _is_name(table: Table, at: int) -> bool:
    """Text, or numbers that count the rows."""
    if not holds_numbers(table, at):
        return True
    values = _floats(table, at).sort()
    return len(values) > 1 and values[0] in (0, 1) and (values.diff() == 1).all()


def _is_barcode(table: Table, at: int) -> bool:
    """A run of bases, or any name that comes back as often as a cell's does."""
    if _like(r".*[ACGT]{8}.*")(table, at):
        return True
    once = (_floats(table, at + 1) == 1).sum()
    return (
        len(table) >= _FEWEST_READS
        and len(table) / 4 < once < len(table)
        and 2 < table.cells(at).n_unique() < _MOSTLY * len(table)
    )


def _is_inside(table: Table, at: int) -> bool:
    values = _floats(table, at)
    inside = (values >= _floats(table, "start") - 1) & (values <= _floats(table, "end"))
    return (inside | (values == 0)).fill_null(False).all()


def _is_thick_start(table: Table, at: int) -> bool:
    first, last = _floats(table, at), _floats(table, at + 1)
    return _is_inside(table, at) and (first <= last).all() and ((first > 0) | (last == 0)).all()


def _is_enrichment(table: Table, at: int) -> bool:
    """Not the first of three columns of read counts."""
    return _is_number(table, at) and not all(
        _like(r"\d+")(table, column) and table.cells(column).n_unique() > 1
        for column in range(at, at + 3)
    )


_NUMBERS = r"[-+\d.eE]+(,[-+\d.eE]+)*"
CELLS: dict[str, Test] = {
    **dict.fromkeys(
        ("label", "itemRgb", "blockCount", "blockSizes", "blockStarts"), lambda *_: True
    ),
    **dict.fromkeys(("score", "pValue", "qValue", "peak"), _is_number),
    **dict.fromkeys(("value", "total", "height"), holds_numbers),
    **dict.fromkeys(("list", "heights"), _like(_NUMBERS)),
    "name": _is_name,
    "strand": _like(r"[-+.*?]"),
    "direction": lambda table, at: table.positions["chrom"] == 1 and _like(r"[-+]")(table, at),
    "signalValue": _is_enrichment,
    "thickStart": _is_thick_start,
    "thickEnd": _is_inside,
    "highest": _like(r".+:\d+-\d+"),
    "barcode": _is_barcode,
    "copies": _like(r"\d+"),
    "sequence": _like(r"N|[ACGTN]{16,}"),
}


def by_cells(table: Table, columns: Sequence[int]) -> tuple[Tool, dict[str, int]] | None:
    """The format that these unheaded columns follow, and the position of each of its columns."""
    sample = table.head(_ROWS_TRIED)
    # A peak's name before its place shows HOMER's order, so that is tried first.
    for tool in sorted(TOOLS, key=lambda tool: not tool.from_one):
        if tool.cells is None:
            continue
        names = tool.cells.removesuffix("...").split()
        if len(columns) == len(names) or (tool.cells.endswith("...") and len(columns) > len(names)):
            named = list(zip(names, columns, strict=False))
            if all(CELLS[name](sample, at) for name, at in named):
                return tool, dict(named)
    return None


def by_headings(table: Table, kind: Kind) -> Tool | None:
    keys = [header_key(cell) for cell in table.header or ()]

    def has(heading: str) -> bool:
        wanted = "*".join(map(header_key, heading.split("*")))
        return any(fnmatchcase(key, wanted) for key in keys)

    fitting = (t for t in TOOLS if t.holds == kind and t.headings and all(map(has, t.headings)))
    return next(fitting, None)


def with_aliases(kind: Kind, *columns: Column) -> tuple[Column, ...]:
    """The columns, which now also answer to the headings that tools of this kind give them."""
    tools = [tool.aliases for tool in TOOLS if tool.holds == kind]
    return tuple(
        replace(c, aliases=(*c.aliases, *(known[c.name] for known in tools if c.name in known)))
        for c in columns
    )
