"""Samples from a sheet of `sample assay path` or a 2019-style folder."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

import polars as pl

from epip.errors import EpipError, input_error, shorten
from epip.io.formats.regions import RegionTable
from epip.io.source import Source, as_path
from epip.io.tables.cells import numbers
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, peek_table, read_table
from epip.progress import log
from epip.samples.assays import SIGNAL_ROLES, find_role, parse_role
from epip.samples.sample import Sample, name_key

MAX_SHEET_ROWS = 100_000
_FAULTS_SHOWN = 200
_COLUMNS = (
    Column("sample", ("sample_id", "sample_name", "cell", "cell_line", "cell_type")),
    Column("assay", ("mark",)),
    Column("path", ("file", "filename", "file_path")),
)
_IN_FOLDER = re.compile(
    r"feature_(?P<cell>.+)_(?P<mark>[^_]+)_peaks\.(bed|narrowPeak|broadPeak)(\.gz)?", re.IGNORECASE
)
# A sample may be called #1.
_COMMENT = r'^\s*"?#($|\D)'
_OPTIONAL = {
    "column": ("column", "signal_column"),
    "condition": ("condition", "conditions"),
    "batch": ("batch",),
}


class Entry(NamedTuple):
    sample: str
    role: str
    source: Source
    condition: str | None = None
    batch: str | None = None
    size_factor: float | None = None
    labels: Mapping[str, str | None] = MappingProxyType({})


def is_sheet(source: Source) -> bool:
    """Whatever is not a table of regions gets a sheet's messages."""
    return (
        peek_table(source, _COLUMNS, comment=_COMMENT) is not None
        or RegionTable.peek(source) is None
    )


def read_sheet(sheet: Source) -> list[Sample]:
    """Paths are relative to the sheet. Every faulty row is reported at once."""
    table = read_table(sheet, _COLUMNS, comment=_COMMENT)
    table = _without_comments(table)
    if len(table) > MAX_SHEET_ROWS:
        raise input_error(sheet, f"more than {MAX_SHEET_ROWS:,} rows", "Split the sheet")
    entries: list[Entry] = []
    faults: list[str] = []
    columns = (table.cells(column.name) for column in _COLUMNS)
    used = [table.role(role, *headings) for role, headings in _OPTIONAL.items()]
    optional = (table.cells(table.width if at is None else at) for at in used)
    sizes = table.role("size_factor", "size_factor", "size_factors")
    table.name_unused(*used, sizes)
    sheet.reading.format = "a sheet of samples"
    others = {table.label(at): table.cells(at).to_list() for at in table.others(*used, sizes)}
    labels = ({name: cells[row] for name, cells in others.items()} for row in range(len(table)))
    conditions: dict[str, str] = {}
    for line, name, assay, path, column, condition, batch, size, own in zip(
        table.lines, *columns, *optional, _size_factors(table, sizes), labels, strict=True
    ):
        found, problems = _check_row(name, assay, path, column, sheet)
        entries += (
            entry._replace(condition=condition, batch=batch, size_factor=size, labels=own)
            for entry in found
        )
        if name and condition:
            first = conditions.setdefault(name_key(name), condition)
            if name_key(first) != name_key(condition):
                problems.append(
                    f"{shorten(name)} is in condition {shorten(condition)}, but earlier in "
                    f"{shorten(first)}. Give each sample a name of its own."
                )
        faults += (f"{sheet.unit} {line}: {problem}" for problem in problems)
        if len(faults) >= _FAULTS_SHOWN:
            faults.append(f"The rows after line {line} were not checked.")
            break
    if faults:
        raise EpipError(
            f"{sheet}, {faults[0]}"
            if len(faults) == 1
            else "\n  ".join([f"{sheet} has several faults:", *faults])
        )
    return _grouped(entries)


def read_folder(folder: Source) -> list[Sample]:
    """Files named `feature_<cell>_<mark>_peaks.bed`, at any depth. Others are passed over."""
    if not folder.is_folder:
        raise input_error(folder, "this is not a folder", "Give a single file with `tracks`")
    entries: list[Entry] = []
    for path in sorted(as_path(folder.name).rglob("*")):
        if name := _IN_FOLDER.fullmatch(path.name):
            if role := find_role(name["mark"]):
                entries.append(Entry(name["cell"], role, Source.of(path, folder.roles)))
            else:
                log.warning("%s is left out: epip has no use for %s", path, name["mark"])
    if not entries:
        remedy = "Name them feature_<cell>_<mark>_peaks.bed (or .narrowPeak, .broadPeak)"
        raise input_error(folder, "no peak files in this folder", remedy)
    return _grouped(entries)


def _size_factors(table: Table, at: int | None) -> list[float | None]:
    if at is None:
        return [None] * len(table)
    sizes = numbers(table, at, required=False)
    remedy = "Give the number that this sample's counts are to be divided by"
    table.refuse(sizes <= 0, "the size factor is {}, not above 0", remedy, table.cells(at))
    return sizes.to_list()


def _without_comments(table: Table) -> Table:
    """Those that start with a number, and so were read as rows."""
    has_role = pl.Series([bool(cell and find_role(cell)) for cell in table.cells("assay")])
    return table.filter(has_role | ~table.cells(0).str.starts_with("#").fill_null(False))


def _check_row(
    name: str | None, assay: str | None, path: str | None, column: str | None, sheet: Source
) -> tuple[list[Entry], list[str]]:
    cells = {"sample": name, "assay": assay, "path": path}
    problems = [f"no {heading}. Fill it in." for heading, cell in cells.items() if cell is None]
    role = source = None
    try:
        role = assay and parse_role(assay)
    except EpipError as error:
        problems.append(str(error))
    try:
        source = path and sheet.beside(path)
    except EpipError as error:
        problems.append(f"{error} It is relative to the sheet.")
    if column and role and role not in (*SIGNAL_ROLES, "expression"):
        problems.append(f"a file of {role} has no column to choose. Leave the cell empty.")
    if not (name and role and source):
        return [], problems
    return [Entry(name, role, replace(source, column=column))], problems


def _grouped(entries: Sequence[Entry]) -> list[Sample]:
    columns = defaultdict(set)
    for entry in entries:
        if entry.source.column:
            columns[entry.role, entry.source.name].add(entry.source.column)
    shared = {table: tuple(sorted(names)) for table, names in columns.items()}
    rows: dict[str, list[Entry]] = defaultdict(list)
    names, conditions = _Spellings(), _Spellings()
    for entry in entries:
        if entry.source.column:
            named = shared[entry.role, entry.source.name]
            entry = entry._replace(source=replace(entry.source, columns=named))
        rows[names.first(entry.sample)].append(entry)
    return [
        replace(
            Sample.of(name, [(entry.role, entry.source) for entry in own]),
            condition=next((conditions.first(e.condition) for e in own if e.condition), None),
            batches={entry.source: name_key(entry.batch) for entry in own if entry.batch},
            size_factors={entry.source: entry.size_factor for entry in own if entry.size_factor},
            labels=_agreed(own),
        )
        for name, own in rows.items()
    ]


def _agreed(entries: Sequence[Entry]) -> dict[str, str]:
    """The labels that a sample has on each of its rows that is filled in."""
    cells = {
        heading: {name_key(cell) for entry in entries if (cell := entry.labels[heading])}
        for heading in entries[0].labels
    }
    return {heading: found.pop() for heading, found in cells.items() if len(found) == 1}


class _Spellings(dict[str, str]):
    def first(self, name: str) -> str:
        """The way that this name was first written."""
        return self.setdefault(name_key(name), " ".join(name.split()))
