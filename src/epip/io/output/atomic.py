"""Write files so that they appear whole and together, or not at all."""

import glob
import json
import os
import secrets
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from epip.errors import EpipError, input_error
from epip.io.source import Source

_PARTIAL = ".partial"
_NAME_IN_PARTIAL = 200


class UnwritableError(EpipError):
    """The disk is full, or the place is not ours to write in."""


@dataclass
class Batch:
    """Files that wait to take their places."""

    cleanup: ExitStack
    renames: dict[Path, Callable[[], None]] = field(default_factory=dict)
    removals: dict[Path, Callable[[], None]] = field(default_factory=dict)
    """Of files that are out of date, unless the batch has new ones."""


_open_batch: ContextVar[Batch | None] = ContextVar("batch", default=None)


@contextmanager
def together() -> Iterator[Batch]:
    """The files that are written in this block take their places at its end, or none does."""
    with _batch() as batch:
        token = _open_batch.set(batch)
        try:
            yield batch
        finally:
            _open_batch.reset(token)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` only if the block ends without error."""
    with (
        _batch() as batch,
        _blamed(path),
        path.open("wb") if is_stream(path) else _staged(path, batch) as stream,
    ):
        yield stream


@contextmanager
def _batch() -> Iterator[Batch]:
    if (batch := _open_batch.get()) is not None:
        yield batch
        return
    with ExitStack() as cleanup:
        yield (batch := Batch(cleanup))
        removals = [step for path, step in batch.removals.items() if path not in batch.renames]
        # A stack's callbacks all run, the last first, even if Ctrl-C comes between two.
        with ExitStack() as steps:
            for step in reversed([*batch.renames.values(), *removals]):
                steps.callback(step)


@contextmanager
def _blamed(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        problem = f"cannot be written ({error.strerror or error})"
        remedy = "Free some space or choose another place"
        raise UnwritableError(str(input_error(path, problem, remedy))) from error


def is_stream(path: Path) -> bool:
    """A pipe or a device is written to, never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def write_json(path: Path, record: Mapping[str, Any]) -> None:
    with replacing(path) as stream:
        stream.write(json.dumps(record, indent=1, ensure_ascii=False).encode() + b"\n")


def check_output(path: Path, inputs: Iterable[Source]) -> None:
    """Refuse, before any long work, an output that is an input or that cannot be made."""
    if path.is_dir():
        raise input_error(path, "this is a folder", "Name a file inside it")
    for source in inputs:
        if source.path is not None and path.is_file() and _is_or_holds(source.path, path):
            raise input_error(path, "the output would replace an input", "Choose another name")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not is_stream(path) and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise input_error(path, f"cannot write in {folder}", "Choose another place")


def _is_or_holds(given: Path, path: Path) -> bool:
    return (given.exists() and path.samefile(given)) or given.resolve() in path.resolve().parents


@contextmanager
def _staged(given: Path, batch: Batch) -> Iterator[BinaryIO]:
    """The file stays open, and so locked, until its batch ends."""
    path, cleanup = given.resolve(), batch.cleanup
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name[:_NAME_IN_PARTIAL]}."
    partial = path.with_name(f"{prefix}{secrets.token_hex(4)}{_PARTIAL}")
    cleanup.callback(partial.unlink, missing_ok=True)
    stream = partial.open("xb")
    cleanup.callback(_abandon, stream)
    _lock(stream)
    began = partial.stat().st_mtime_ns
    with suppress(FileNotFoundError):
        partial.chmod(stat.S_IMODE(path.stat().st_mode))
    yield stream
    stream.flush()
    os.fsync(stream.fileno())

    def take_place() -> None:
        with _blamed(given):
            if sys.platform == "win32":
                stream.close()  # It cannot rename an open file.
            partial.replace(path)
        _clear_leftovers(path, prefix, began)

    batch.renames[given] = take_place


def _abandon(stream: BinaryIO) -> None:
    with suppress(OSError):  # On a full disk, closing tries the failed write again.
        stream.close()


def _clear_leftovers(path: Path, prefix: str, began: int) -> None:
    # What killed runs left goes too. A live run's is locked, or has grown since we began.
    for leftover in path.parent.glob(f"{glob.escape(prefix)}{'?' * 8}{_PARTIAL}"):
        with suppress(OSError):
            with leftover.open("rb") as other:
                is_dead = leftover.stat().st_mtime_ns < began and _lock(other)
            if is_dead:
                leftover.unlink()


def _lock(file: BinaryIO) -> bool:
    """False if another writer holds the lock. Windows needs none: it removes no open file."""
    if sys.platform != "win32":
        import fcntl

        # NFS gives an exclusive lock only on a file that is open for writing.
        kind = fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
        except OSError as error:  # Some network disks have no locks.
            return not isinstance(error, BlockingIOError)
    return True
