"""Write a file so that it appears whole or not at all."""

import json
import os
import secrets
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from epip.errors import input_error
from epip.formats.source import Source

_PARTIAL = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` only if the block ends without error."""
    try:
        if is_stream(path):
            with path.open("wb") as stream:
                yield stream
        else:
            with _staged(path.resolve()) as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        problem = f"cannot be written ({error.strerror or error})"
        raise input_error(path, problem, "Free some space or choose another place") from error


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
        if source.path is not None and path.is_file() and path.samefile(source.path):
            raise input_error(path, "the output would replace an input", "Choose another name")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not is_stream(path) and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise input_error(path, f"cannot write in {folder}", "Choose another place")


def remove_leftovers(path: Path) -> None:
    """Delete what killed runs had written towards `path`."""
    prefix = f".{path.name[:200]}."
    for leftover in path.parent.glob(f".*{_PARTIAL}"):
        if leftover.name.startswith(prefix) and len(leftover.name) == len(prefix + _PARTIAL) + 8:
            leftover.unlink(missing_ok=True)


@contextmanager
def _staged(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:200]}.{secrets.token_hex(4)}{_PARTIAL}")
    try:
        with partial.open("xb") as stream:
            with suppress(FileNotFoundError):
                partial.chmod(stat.S_IMODE(path.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
        remove_leftovers(path)
    finally:
        partial.unlink(missing_ok=True)
