"""Text files, plain or gzipped, as numbered lines within the stated limits."""

import gzip
import logging
import zlib
from collections.abc import Iterator

import polars as pl
from bs4.dammit import UnicodeDammit

from epip.errors import input_error
from epip.io.source import Source

MAX_TABLE_BYTES = 1 << 30
MAX_STREAM_BYTES = 64 << 30
"""For formats that are reduced block by block: GTF, GFF3, VCF, FASTA and contact lists."""
MAX_ROWS = 20_000_000
MAX_LINE_BYTES = 1 << 20
_MAX_EXPANSION = 200
_BLOCK_BYTES = 1 << 24
WORKBOOK_MAGIC = b"PK\x03\x04"
PARQUET_MAGIC = b"PAR1"
_GZIP_MAGIC = b"\x1f\x8b"

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def byte_blocks(
    source: Source, limit: int = MAX_STREAM_BYTES, size: int = _BLOCK_BYTES
) -> Iterator[bytes]:
    """The file's content, decompressed."""
    if source.frame is not None:
        raise input_error(source, "this input is not a table", "Give its path")
    too_large = input_error(
        source,
        f"larger than the limit of {limit >> 30} GiB, or {_MAX_EXPANSION} times its gzipped size",
        "Check that it is the right file, or split it by chromosome",
    )
    if source.size > limit:
        raise too_large
    allowed = min(limit, max(source.size * _MAX_EXPANSION, 1 << 27))
    with source.open() as raw, source.blamed_for(EOFError, OSError, zlib.error, kind="gzip file"):
        stream = gzip.GzipFile(fileobj=raw) if source.head(2) == _GZIP_MAGIC else raw
        while block := stream.read(size):
            allowed -= len(block)
            if allowed < 0:
                raise too_large
            yield block


def line_blocks(
    source: Source, max_line: int = _BLOCK_BYTES, limit: int = MAX_STREAM_BYTES
) -> Iterator[pl.DataFrame]:
    """Frames of `line` (from 1) and `text`, for a file too large to hold."""
    return _numbered(byte_blocks(source, limit), source, max_line)


def read_lines(source: Source) -> pl.DataFrame:
    """A whole table's `line` and `text`. The limits are checked before anything is parsed."""
    blocks, rows = [], 0
    for block in byte_blocks(source, MAX_TABLE_BYTES):
        blocks.append(block)
        rows += block.count(b"\n") or block.count(b"\r")
        if rows > MAX_ROWS:
            raise input_error(source, f"more than {MAX_ROWS:,} lines", "Split it by chromosome")
    blocks.reverse()
    frames = list(_numbered((blocks.pop() for _ in range(len(blocks))), source, MAX_LINE_BYTES))
    if not frames:
        raise input_error(source, "the file is empty", "Check the step that wrote it")
    return pl.concat(frames)


def first_lines(source: Source, size: int = 1 << 16) -> list[str]:
    """The whole lines among the first bytes, to tell formats apart; none if it is not text."""
    if source.frame is not None or source.head(4) in (WORKBOOK_MAGIC, PARQUET_MAGIC):
        return []
    start = next(byte_blocks(source, size=size), b"")
    lines = _decode(start, source).split("\n") if start else []
    return lines[:-1] if len(start) == size else lines


def _numbered(blocks: Iterator[bytes], source: Source, max_line: int) -> Iterator[pl.DataFrame]:
    first = 1
    for block in _whole_lines(blocks, max_line):
        text = pl.Series("text", [_decode(block, source).removesuffix("\n")])
        lines = text.str.split("\n").explode().to_frame().with_row_index("line", first)
        long = lines.filter(pl.col("text").str.len_bytes() > max_line)
        if len(long):
            problem = f"the line is longer than the limit of {max_line >> 20} MiB"
            raise input_error(source, problem, "Check that it is the right file", long["line"][0])
        first += len(lines)
        yield lines


def _whole_lines(blocks: Iterator[bytes], max_line: int) -> Iterator[bytes]:
    held = next(blocks, b"")
    for block in blocks:
        cut = held.rfind(b"\n") + 1 or held.rfind(b"\r", 0, -1) + 1
        if len(held) - cut > max_line:
            cut = len(held)  # Pass the overlong line on, to be refused with its number.
        if cut:
            yield held[:cut]
        held = held[cut:] + block
    if held:
        yield held


def _decode(block: bytes, source: Source) -> str:
    decoded = UnicodeDammit(block, user_encodings=["utf-8", "windows-1252"])
    if (
        (text := decoded.unicode_markup) is None
        or "\0" in text
        or decoded.contains_replacement_characters
    ):
        raise input_error(source, "this is not a text file", "Give it as text, plain or gzipped")
    return text.replace("\r\n", "\n").replace("\r", "\n")
