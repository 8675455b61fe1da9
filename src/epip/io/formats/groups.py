"""A table of cells' barcodes and their groups."""

from dataclasses import replace

import polars as pl

from epip.errors import input_error, some
from epip.io.source import Source
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, read_table

_BARCODE = Column("barcode", ("barcodes", "cell", "cells", "cell_barcode", "cell_id", "index", ""))
_GROUP = Column("group", ("cell_type", "cluster", "clusters", "label"))
# Any two columns, as Sinto and ArchR write them.
_BARE = (Column("first", position=0), Column("second", position=1))


def read_groups(source: Source) -> pl.DataFrame:
    """`barcode group donor file`; the last two are null if the table has no such column."""
    source.reading.format = "a table of groups"
    table = read_table(
        source, (_BARCODE, _GROUP), (replace(_BARCODE, aliases=_BARCODE.aliases[:-1]),), _BARE
    )
    if "group" not in table.positions:
        table = _of_two_columns(table)
    others = {name: table.find(name) for name in ("donor", "file")}
    cells = pl.DataFrame(
        {"barcode": table.text("barcode"), "group": table.cells("group")}
        | {name: table.cells(table.width if at is None else at) for name, at in others.items()}
    )
    cells = cells.with_columns(pl.col("group", "donor").str.replace_all(r"\s+", " "))
    is_repeat = cells.select(pl.struct("barcode", "file").is_first_distinct().not_()).to_series()
    table.refuse(
        is_repeat & cells.select(pl.struct(pl.all()).is_first_distinct()).to_series(),
        "the barcode {} is in two groups",
        "List it once or, if the cells come from several files, add a column `file`",
        cells["barcode"],
    )
    return cells.filter(~is_repeat)


def _of_two_columns(table: Table) -> Table:
    if table.width != 2:
        headings = table.header or [str(table.cells(at)[0]) for at in range(table.width)]
        problem = f"no heading says which column holds the groups: {some(headings, 30)}"
        raise input_error(table.source, problem, "Head the barcodes barcode, and one other group")
    barcode = table.positions.get("barcode", 0)
    return replace(table, positions={"barcode": barcode, "group": 1 - barcode})
