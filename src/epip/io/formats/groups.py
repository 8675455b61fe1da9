"""A table of cells' barcodes and their groups."""

import re
from dataclasses import replace

import polars as pl

from epip.errors import input_error, some
from epip.io.roles import answer
from epip.io.source import Source
from epip.io.tables.cells import holds_flags, holds_numbers
from epip.io.tables.layout import Column, header_key
from epip.io.tables.table import Table, read_table

_BARCODE = Column("barcode", ("barcodes", "cell", "cells", "cell_barcode", "cell_id", "index", ""))
_GROUP = Column("group", ("cell_type", "cluster", "clusters", "label"))
# Any two columns, as Sinto and ArchR write them.
_BARE = (Column("first", position=0), Column("second", position=1))
# Technical repeats are rightly pooled.
_TECHNICAL = re.compile(r"(batch|lane|plate|well)(id)?")
_MOST_DONORS = 1_000


def read_groups(source: Source) -> pl.DataFrame:
    """`barcode group donor file`; the last two are null if the table has no such column."""
    source.reading.format = "a table of groups"
    table = read_table(
        source, (_BARCODE, _GROUP), (replace(_BARCODE, aliases=_BARCODE.aliases[:-1]),), _BARE
    )
    if "group" not in table.positions:
        table = _of_two_columns(table)
    others = {name: table.role(name, name) for name in ("donor", "file")}
    table.name_unused(*others.values())
    cells = pl.DataFrame(
        {"barcode": table.text("barcode"), "group": table.cells("group")}
        | {name: table.cells(table.width if at is None else at) for name, at in others.items()}
    )
    cells = cells.with_columns(pl.col("group", "donor").str.replace_all(r"\s+", " "))
    is_repeat = cells.select(pl.struct("barcode", "file").is_first_distinct().not_()).to_series()
    table.refuse(
        is_repeat & cells.select(pl.struct(pl.all()).is_first_distinct()).to_series(),
        "the barcode {} is in two groups",
        "List it once or, if the cells come from several files, add a column `file` or name "
        f"yours as in {answer('file', 'HEADING')}",
        cells["barcode"],
    )
    if others["donor"] is None:
        splitting = [at for at in table.others(others["file"]) if _could_be_donors(table, at)]
        table.ask("donor", splitting, "the donors, which are their groups' replicates")
    return cells.filter(~is_repeat)


def _could_be_donors(table: Table, at: int) -> bool:
    """Donors split the groups and are shared by them, which finer clusters are not."""
    if _TECHNICAL.fullmatch(header_key(table.label(at))) or holds_flags(table, at):
        return False
    cells = pl.DataFrame({"group": table.cells("group"), "label": table.cells(at)}).drop_nulls()
    count = cells["label"].n_unique()
    if not 1 < count <= min(max(len(cells) // 2, 4), _MOST_DONORS):
        return False
    if holds_numbers(table, at):  # Measurements do not repeat so.
        is_label = cells["label"].str.contains(r"^\d+$").all()
        if not is_label or len(cells) < 2 * count or count > 100:
            return False
    pairs = cells.group_by("group", "label").len()

    def explained(by: str) -> float:
        return float(pairs.group_by(by).agg(pl.max("len"))["len"].sum()) / len(cells)

    usual = float(cells["group"].unique_counts().to_numpy().max()) / len(cells)
    is_nested = explained("label") > (1 + usual) / 2
    return explained("group") < 1 and not is_nested


def _of_two_columns(table: Table) -> Table:
    if table.width != 2:
        headings = table.header or [table.cells(at)[0] or "" for at in range(table.width)]
        listed = some(list(filter(None, headings)), 30)
        problem = f"no heading says which column holds the groups: {listed}"
        remedy = f"Name it as in {answer('group', 'HEADING')}"
        raise input_error(table.source, problem, remedy)
    barcode = table.positions.get("barcode", 0)
    return replace(table, positions={"barcode": barcode, "group": 1 - barcode})
