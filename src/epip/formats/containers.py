"""Workbooks and Parquet files as lines of text, so that one reader serves every table."""

import io
import zipfile
from typing import BinaryIO

import polars as pl

from epip.errors import input_error
from epip.formats.source import Source
from epip.formats.text import MAX_ROWS, MAX_TABLE_BYTES, PARQUET_MAGIC, WORKBOOK_MAGIC, read_lines


def table_lines(source: Source) -> pl.DataFrame:
    """`line` and `text`, as `read_lines` gives them for a text file."""
    magic = source.head(4)
    if magic not in (WORKBOOK_MAGIC, PARQUET_MAGIC):
        return read_lines(source)
    failures = (Exception, pl.exceptions.PanicException)
    with source.open() as stream, source.blamed_for(*failures, kind="workbook or Parquet file"):
        if magic == PARQUET_MAGIC:
            text = _parquet_text(source, stream)
        else:
            text = _first_sheet(source, stream.read(MAX_TABLE_BYTES))
    return read_lines(Source(source.name, content=text.encode()))


def _parquet_text(source: Source, stream: BinaryIO) -> str:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(stream)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    if (
        file.metadata.num_rows > MAX_ROWS
        or sum(g.total_byte_size for g in groups) > MAX_TABLE_BYTES
    ):
        raise input_error(source, f"more than {MAX_ROWS:,} rows or 1 GiB", "Split it by chromosome")
    return pl.DataFrame(file.read()).write_csv(separator="\t")


def _first_sheet(source: Source, workbook: bytes) -> str:
    import fastexcel

    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(workbook)).infolist()) > 1 << 28:
        raise input_error(source, "the workbook unpacks to over 256 MiB", "Save it as CSV")
    book = fastexcel.read_excel(workbook)
    sheets = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        for name in book.sheet_names
    )
    filled = next((sheet for sheet in sheets if sheet.height), None)
    if filled is None:
        raise input_error(source, "the workbook is empty", "Check the step that wrote it")
    return pl.DataFrame(filled).write_csv(separator="\t", include_header=False)
