"""Tables whose cells have types: data frames, Parquet files and workbooks."""

import io
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from epip.errors import input_error
from epip.io.source import Source
from epip.io.tables.layout import LINES_TO_INSPECT, NumberedRows
from epip.io.tables.text import MAX_ROWS, MAX_TABLE_BYTES, PARQUET_MAGIC, WORKBOOK_MAGIC

# What pandas, polars, R and Arrow call the columns of a table without a header.
_UNNAMED = re.compile(r"(column_|[VXf])?\d+")
_PANDAS_INDEX = r"^__index_level_\d+__$"
_FIRST_ROWS = 1 << 14
_MAX_WORKBOOK_BYTES = 1 << 28


@dataclass(frozen=True)
class TypedTable:
    opening: NumberedRows
    """The first rows as text, in which to look for a header. Column names are row 0."""
    body: Callable[[int], tuple[pl.Series, pl.DataFrame]]
    """The numbers and the cells of the rows from this one on."""


def is_typed(source: Source) -> bool:
    return source.frame is not None or source.head(4) in (WORKBOOK_MAGIC, PARQUET_MAGIC)


def open_typed(source: Source) -> TypedTable:
    if source.frame is not None:
        return _of_frame(source, source.frame)
    with _blamed(source):
        if source.head(4) == PARQUET_MAGIC:
            return _of_frame(source, read_parquet(source))
        return _of_workbook(source)


def literal_name(heading: str) -> str:
    """polars takes `*` and `^...$` as patterns, even in the methods of a series of that name."""
    return f"{heading} " if heading == "*" or (heading[:1], heading[-1:]) == ("^", "$") else heading


def as_text(cells: pl.Series) -> pl.Series:
    """A whole number has no decimal point, whatever type holds it."""
    cells = cells.alias(literal_name(cells.name))
    if cells.dtype.is_float():
        whole = cells.cast(pl.Int64, strict=False)
        is_whole = (whole == cells).fill_null(False)
        return whole.cast(pl.String).zip_with(is_whole, cells.cast(pl.String))
    return cells.cast(pl.String)


def _blamed(source: Source) -> Any:
    return source.blamed_for(
        Exception, pl.exceptions.PanicException, kind="workbook or Parquet file"
    )


def _opening(frame: pl.DataFrame) -> list[tuple[int, list[str]]]:
    text = [as_text(c).fill_null("").str.strip_chars() for c in frame.head(LINES_TO_INSPECT)]
    return [(number, list(row)) for number, row in enumerate(zip(*text, strict=True), start=1)]


def _numbered(frame: pl.DataFrame, first: int) -> tuple[pl.Series, pl.DataFrame]:
    return pl.int_range(first, first + len(frame), eager=True), frame


def _of_frame(source: Source, frame: pl.DataFrame) -> TypedTable:
    frame = frame.drop(pl.selectors.matches(_PANDAS_INDEX))
    for name, dtype in frame.schema.items():
        if dtype.is_nested() or dtype.is_object() or dtype in (pl.Binary, pl.Duration):
            raise input_error(source, f"the column {name!r} holds {dtype}", "Leave it out")
    is_named = not all(map(_UNNAMED.fullmatch, frame.columns))

    def body(first: int) -> tuple[pl.Series, pl.DataFrame]:
        if first > 0:
            return _numbered(frame.slice(first - 1), first)
        # A file without a header was read as if it had one, so the names are its first row.
        names = pl.DataFrame({name: [name] for name in frame.columns})
        return _numbered(pl.concat([names, pl.DataFrame([as_text(c) for c in frame])]), 0)

    headings = [(0, [name.strip() for name in frame.columns])] if is_named else []
    return TypedTable([*headings, *_opening(frame)], body)


def read_parquet(source: Source) -> pl.DataFrame:
    """A slice at a time, since a small file can unpack to any size."""
    too_large = input_error(
        source, f"more than {MAX_ROWS:,} rows or 1 GiB", "Split it by chromosome"
    )
    with _blamed(source):
        given = source.path or source.content or b""
        table = pl.scan_parquet(given, glob=False, hive_partitioning=False)
        if (count := table.select(pl.len()).collect().item()) > MAX_ROWS:
            raise too_large
        parts: list[pl.DataFrame] = []
        size, first, length = 0.0, 0, _FIRST_ROWS
        while first < count or not parts:
            parts.append(table.slice(first, length).collect())
            first, size = first + length, size + parts[-1].estimated_size()
            if size * max(count / first, 1) > MAX_TABLE_BYTES:
                raise too_large
            length = first * 4
        return pl.concat(parts, rechunk=True)


def parquet_parts(folder: Source) -> list[Source]:
    paths = sorted(Path(folder.seekable_path()).glob("[!._]*.parquet"))
    return [Source.of(Path(folder.name, path.name)) for path in paths]


def read_parquet_parts(folder: Source) -> pl.DataFrame:
    """One table, as Spark writes it."""
    if not (files := parquet_parts(folder)):
        raise input_error(folder, "this folder holds no Parquet files", "Give a file in it")
    parts, size = [], 0.0
    for file in files:
        parts.append(read_parquet(file))
        if (size := size + parts[-1].estimated_size()) > MAX_TABLE_BYTES:
            raise input_error(folder, "its parts hold more than 1 GiB", "Give some of them")
    return pl.concat(parts, how="diagonal_relaxed")


def _of_workbook(source: Source) -> TypedTable:
    """The first sheet that holds anything."""
    import fastexcel

    with source.open() as stream:
        content = stream.read(MAX_TABLE_BYTES)
    parts: Sequence[zipfile.ZipInfo] = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if sum(part.file_size for part in parts) > _MAX_WORKBOOK_BYTES:
        raise input_error(source, "the workbook unpacks to over 256 MiB", "Save it as CSV")
    book = fastexcel.read_excel(content)
    for name in book.sheet_names:
        load = partial(book.load_sheet, name, header_row=None, schema_sample_rows=None)
        top = load(skip_rows=0, n_rows=LINES_TO_INSPECT, dtypes="string")
        if top.height:
            return TypedTable(_opening(pl.DataFrame(top)), partial(_sheet_body, source, load))
    raise input_error(source, "the workbook is empty", "Check the step that wrote it")


def _sheet_body(
    source: Source, load: Callable[..., Any], first: int
) -> tuple[pl.Series, pl.DataFrame]:
    # Without its title and header, a column of numbers is typed as numbers.
    with _blamed(source):
        return _numbered(pl.DataFrame(load(skip_rows=first - 1)), first)
