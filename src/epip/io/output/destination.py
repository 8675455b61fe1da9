"""Hand a result over: as a frame, to a stream, or to a file with its provenance beside it."""

import io
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeAlias, get_args

import polars as pl

from epip.errors import EpipError, input_error
from epip.io.output.atomic import check_output, is_stream, replacing, together, write_json
from epip.io.output.links import Encoded, Format, public
from epip.io.source import PathLike, Source, as_path

Output: TypeAlias = PathLike | BinaryIO | None
Companion = Literal["genes", "samples", "expression"]
Record = Callable[[], Mapping[str, Any]]


def record_path(path: Path) -> Path:
    return path.with_name(path.name + ".provenance.json")


def record_of(path: Path) -> dict[str, Any]:
    """The provenance beside a file; empty if there is none."""
    with suppress(OSError, ValueError):
        if isinstance(record := json.loads(record_path(path).read_bytes()), dict):
            return record
    return {}


def _path_beside(path: Path, part: str) -> Path:
    stem = Path(path.name.removesuffix(".gz")).stem
    return path.with_name(f"{stem}.{part}{path.name[len(stem) :]}")


@dataclass(frozen=True)
class _Written:
    """A result of an earlier run."""

    path: Path
    fingerprint: str
    sha256: str | None

    @classmethod
    def at(cls, path: Path) -> "_Written | None":
        record = record_of(path)
        if "fingerprint" not in record:
            return None
        return cls(path, record["fingerprint"], record.get("result_sha256"))

    def remove(self) -> None:
        with suppress(OSError, EpipError):
            if Source.of(self.path).sha256 == self.sha256:
                self.path.unlink()
                record_path(self.path).unlink()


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
    inputs: Sequence[Source] = ()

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
        return cls(path, inputs=inputs)

    def beside(self, part: Companion) -> "Destination":
        """`hits.genes.tsv.gz` for `hits.tsv.gz`. A pipe or a device has nothing beside it."""
        if self.path is None or is_stream(self.path):
            return Destination()
        return Destination.of(_path_beside(self.path, part), self.inputs)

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
        with together() as batch, replacing(self.path) as stream:
            yield stream
            stream.flush()
            # The record goes first and names the bytes, so it never vouches for an older result.
            if not is_stream(self.path):
                batch.removals |= {old.path: old.remove for old in self._companions(self.path)}
                write_json(
                    record_path(self.path),
                    {**record(), "result_sha256": Source.of(stream.name).sha256},
                )

    def _companions(self, path: Path) -> Iterator["_Written"]:
        """Those of the result that is about to be replaced. One that was edited is the user's."""
        read = {source.path.resolve() for source in self.inputs if source.path is not None}
        if (earlier := _Written.at(path)) is not None:
            for beside in (_path_beside(path, part) for part in get_args(Companion)):
                found = _Written.at(beside)
                if (
                    found
                    and found.fingerprint == earlier.fingerprint
                    and beside.resolve() not in read
                ):
                    yield found

    def write(
        self, form: Format, blocks: Iterator[tuple[pl.DataFrame, Encoded]], record: Record
    ) -> None:
        """Each block comes with an empty table of its columns. No byte precedes the first block."""
        empty, first = next(blocks)
        with self.open(record) as stream:
            form.write(stream, empty, chain([first], (block for _, block in blocks)))

    def write_parts(self, parts: Iterator[pl.DataFrame], record: Record) -> None:
        """Nothing is asked of `parts` if there is nowhere to write."""
        if self:
            form = Format.choose(self.path)
            self.write(form, ((part.clear(), form.encode(part)) for part in parts), record)

    def deliver(self, table: pl.DataFrame, record: Record) -> pl.DataFrame:
        """Write a table that fits in memory, if there is anywhere to, and return it."""
        self.write_parts(iter([table]), record)
        return public(table)
