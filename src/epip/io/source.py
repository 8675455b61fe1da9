"""An input, whether it came as a path, a pipe or a data frame."""

import hashlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeAlias

import numpy as np
import polars as pl

from epip.errors import EpipError, input_error
from epip.io.roles import NO_ROLES, ColumnRoles
from epip.reading import Reading


class PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, which need not be installed."""

    def infer_objects(self) -> Any: ...


class AnnotatedCells(Protocol):
    """Stands for `anndata.AnnData` and `mudata.MuData`."""

    @property
    def obs_names(self) -> Any: ...


PathLike: TypeAlias = str | os.PathLike[str]

MAX_PIPED_BYTES = 1 << 30


def as_path(given: PathLike) -> Path:
    """Every path from a user goes through here, so that `~` is always home."""
    return Path(os.path.expanduser(given))  # noqa: PTH111 - Path's raises on "~name"


@dataclass(frozen=True)
class Source:
    name: str
    """What messages call it."""
    path: Path | None = None
    content: bytes | None = field(default=None, repr=False)
    """The bytes of an input that cannot be opened twice."""
    frame: pl.DataFrame | None = field(default=None, repr=False, compare=False)
    frame_sha256: str | None = None
    """Tells frames apart."""
    cells: Any = field(default=None, repr=False, compare=False)
    """An AnnData or MuData object."""
    column: str | None = None
    """The heading of the signal, in a table that several samples share."""
    columns: tuple[str, ...] = ()
    """All the headings that are read from that table."""
    roles: ColumnRoles = NO_ROLES
    reading: Reading = field(default_factory=Reading, repr=False, compare=False)
    """Its reader fills this in."""

    @classmethod
    def of(cls, given: "Input", roles: ColumnRoles = NO_ROLES) -> "Source":
        if roles:
            return replace(cls.of(given), roles=roles)
        if isinstance(given, Source):
            return given
        if isinstance(given, pl.DataFrame):
            return cls.of_frame(given)
        if hasattr(given, "obs_names"):
            return cls("the AnnData", cells=given, frame_sha256=_cells_digest(given))
        if not isinstance(given, str | os.PathLike):
            return cls.of_frame(_from_pandas(given))
        name = os.fspath(given)
        if name == "-":
            return cls("standard input", content=_drain(sys.stdin.buffer, "standard input"))
        path = as_path(name)
        if not os.path.exists(path):  # noqa: PTH110 - Path's raises on an overlong name
            raise input_error(name, "no such file", "Check the path")
        if path.is_file() or path.is_dir():
            return cls(name, path.absolute())
        with path.open("rb") as pipe:
            return cls(name, content=_drain(pipe, name))

    @classmethod
    def of_frame(cls, frame: pl.DataFrame) -> "Source":
        numbers = frame.drop(pl.selectors.object()).hash_rows().to_numpy()
        digest = hashlib.sha256(repr(frame.schema).encode() + numbers.tobytes()).hexdigest()
        return cls("the data frame", frame=frame.clone(), frame_sha256=digest)

    def __str__(self) -> str:
        return self.name

    @property
    def unit(self) -> str:
        """What messages count to say where a fault is."""
        return "line" if self.frame is None else "row"

    def afresh(self) -> "Source":
        """For a look at the file that leaves nothing in its `reading`."""
        return replace(self, reading=Reading())

    def beside(self, typed_path: str) -> "Source":
        """The file that this sheet names. One typed on Windows has backslashes."""
        folder = Path() if self.path is None else Path(self.name).parent
        return Source.of(folder / as_path(typed_path.replace("\\", "/")), self.roles)

    @property
    def is_folder(self) -> bool:
        return self.path is not None and self.path.is_dir()

    @property
    def size(self) -> int:
        return len(self.content or b"") if self.path is None else self.path.stat().st_size

    def open(self) -> io.BytesIO | io.BufferedReader:
        if self.path is None or self.frame is not None:
            return io.BytesIO(self.content or b"")
        try:
            return self.path.open("rb")
        except OSError as error:
            remedy = "Give a file that you may read"
            raise input_error(self, f"cannot be read ({error.strerror})", remedy) from error

    def head(self, count: int = 8) -> bytes:
        with self.open() as stream:
            return stream.read(count)

    def seekable_path(self) -> str:
        """The path of a binary file, which its library must open for itself."""
        if self.path is None:
            raise input_error(
                self, "this format cannot be read from a pipe or a frame", "Give its path"
            )
        return str(self.path)

    @contextmanager
    def blamed_for(self, *failures: type[BaseException], kind: str) -> Iterator[None]:
        """Turn a library's failure to parse this input into the usual message."""
        try:
            yield
        except (EpipError, KeyboardInterrupt):
            raise
        except failures as error:
            if isinstance(error, BlockingIOError):
                problem = "it is open in another program, which may be writing it"
                raise input_error(self, problem, "Close it there, or give a copy") from error
            detail = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
            problem = f"damaged or incomplete {kind} ({detail})"
            raise input_error(self, problem, "Download or write it again") from error

    @property
    def stamp(self) -> tuple[int, ...]:
        """Changes when the file does, without reading it."""
        return () if self.path is None else _stamp(self.path)

    @cached_property
    def sha256(self) -> str:
        if self.path is None:
            return self.frame_sha256 or hashlib.sha256(self.content or b"").hexdigest()
        if not self.is_folder:
            return _file_digest(self.path)
        files = sorted(path for path in self.path.rglob("*") if path.is_file())
        listing = [(str(path.relative_to(self.path)), _file_digest(path)) for path in files]
        return hashlib.sha256(repr(listing).encode()).hexdigest()

    def entry(self, role: str) -> dict[str, str]:
        """This input's line in a provenance record."""
        column = {"column": self.column} if self.column else {}
        return {"role": role, "file": self.name, **column, "sha256": self.sha256}


Input: TypeAlias = PathLike | pl.DataFrame | PandasFrame | AnnotatedCells | Source


def sources_of(given: Input | Sequence[Input], roles: ColumnRoles = NO_ROLES) -> list[Source]:
    if isinstance(given, Sequence) and not isinstance(given, str):
        return [Source.of(file, roles) for file in given]
    return [Source.of(given, roles)]


def _cells_digest(cells: Any) -> str:
    """Of the names and the annotation. The values may be too many to hold."""
    described = (cells.obs.to_csv(), "".join(map(str, cells.var_names)))
    return hashlib.sha256("".join(described).encode()).hexdigest()


def _from_pandas(given: Any) -> pl.DataFrame:
    if not hasattr(given, "select_dtypes"):
        raise TypeError(f"An input is a path or a data frame, not {type(given).__name__}.")
    # Python objects of mixed types, as in a column of 1, 2 and X, have no polars type.
    frame = given.infer_objects()
    mixed = {
        name: "string"
        for name, dtype in frame.dtypes.items()
        if dtype.name in ("object", "category")
    }
    with Source("the data frame").blamed_for(
        ValueError, TypeError, pl.exceptions.DuplicateError, kind="table"
    ):
        table = pl.DataFrame(
            [pandas_column(str(name), c) for name, c in frame.astype(mixed).items()]
        )
    # A pseudobulk or expression table has its peaks or genes in the index.
    if frame.index.inferred_type == "string" and not mixed:
        return table.insert_column(0, pl.Series("", list(frame.index)))
    return table


def pandas_column(name: str, cells: Any) -> pl.Series:
    """Without pyarrow, which polars's own conversion needs."""
    if isinstance(cells.dtype, np.dtype):
        return pl.Series(name, cells.to_numpy(), nan_to_null=True)
    return pl.Series(name, cells.to_numpy(object, na_value=None).tolist())


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _file_digest(path: Path) -> str:
    return _digest_of_version(path, *_stamp(path))


@lru_cache(maxsize=4096)
def _digest_of_version(path: Path, *_version: int) -> str:
    with Source(str(path), path).open() as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _drain(pipe: BinaryIO, name: str) -> bytes:
    held = io.BytesIO()
    while block := pipe.read(1 << 24):
        if held.tell() + len(block) > MAX_PIPED_BYTES:
            raise input_error(name, "more than 1 GiB came through the pipe", "Give a file instead")
        held.write(block)
    return held.getvalue()
