"""Hand a result over: as a frame, to a stream, or to a file with its provenance beside it."""

import io
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import polars as pl

from epip.errors import input_error
from epip.io.output.atomic import check_output, is_stream, replacing, write_json
from epip.io.output.links import Encoded, Format, public
from epip.io.source import PathLike, Source, as_path

Output: TypeAlias = PathLike | BinaryIO | None
Record = Callable[[], Mapping[str, Any]]


def record_path(path: Path) -> Path:
    return path.with_name(path.name + ".provenance.json")


def path_beside(path: Path | None, part: str) -> Path | None:
    """`hits.genes.tsv.gz` for `hits.tsv.gz`. A pipe or a device has nothing beside it."""
    if path is None or is_stream(path):
        return None
    stem = Path(path.name.removesuffix(".gz")).stem
    return path.with_name(f"{stem}.{part}{path.name[len(stem) :]}")


@contextmanager
def buffered(stream: BinaryIO) -> Iterator[BinaryIO]:
    """A raw stream, as standard output is under PYTHONUNBUFFERED, may take only part of a write."""
    if not isinstance(stream, io.RawIOBase):
        yield stream
        stream.flush()
        return
    with open(stream.fileno(), "wb", closefd=False) as whole:
        yield whole


@dataclass(frozen=True)
class Destination:
    path: Path | None = None
    stream: BinaryIO | None = None

    @classmethod
    def of(cls, output: Output, inputs: Sequence[Source]) -> "Destination":
        """A file that cannot be written, or that is one of `inputs`, is refused now."""
        if not isinstance(output, str | os.PathLike):
            return cls(stream=output)
        if os.fspath(output).endswith(("/", os.sep)):
            raise input_error(output, "only predict writes to a folder", "Name a file")
        path = as_path(output)
        check_output(path, inputs)
        if not is_stream(path):
            check_output(record_path(path), inputs)
        return cls(path)

    def __bool__(self) -> bool:
        return self.path is not None or self.stream is not None

    @contextmanager
    def open(self, record: Record) -> Iterator[BinaryIO]:
        """`record` is asked for once the result is written, so that it can hold the counts."""
        if self.path is None:
            assert self.stream is not None
            with buffered(self.stream) as stream:
                yield stream
            return
        with replacing(self.path) as stream:
            yield stream
            stream.flush()
            # The record goes first and names the bytes, so it never vouches for an older result.
            if not is_stream(self.path):
                write_json(
                    record_path(self.path),
                    {**record(), "result_sha256": Source.of(stream.name).sha256},
                )

    def write(
        self, form: Format, blocks: Iterator[tuple[pl.DataFrame, Encoded]], record: Record
    ) -> None:
        """Each block comes with an empty table of its columns. No byte precedes the first block."""
        empty, first = next(blocks)
        with self.open(record) as stream:
            form.write(stream, empty, chain([first], (block for _, block in blocks)))

    def deliver(self, table: pl.DataFrame, record: Record) -> pl.DataFrame:
        """Write a table that fits in memory, if there is anywhere to, and return it."""
        if self:
            form = Format.choose(self.path)
            self.write(form, iter([(table.clear(), form.encode(table))]), record)
        return public(table)
