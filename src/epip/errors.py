"""The errors that epip raises for problems that a user can fix.

A message names an argument as Python spells it, in backticks: `max_distance`, or
`labels="loops"`. The command line shows its own option in that place.
"""

import sys
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

_PURPOSES = {
    "cells": "An HDF5 matrix of cells",
    "cluster": "A Dask scheduler",
    "hic": "A .hic or cooler file",
    "reads": "A BAM, CRAM or SAM file",
    "replicates": "Testing replicates (a condition's samples, or a sample's files of one assay)",
    "train": "Training",
}


class EpipError(Exception):
    """A problem with the inputs or options. The message says what to do about it."""


def input_error(file: object, problem: str, remedy: str, line: int | None = None) -> EpipError:
    """The one shape of message for a bad file: where, what and how to fix it."""
    where = f"{file}" if line is None else f"{file}, {getattr(file, 'unit', 'line')} {line}"
    return EpipError(f"{where}: {problem}. {remedy}.")


def unknown(kind: str, value: str, allowed: Iterable[str], listed: bool = True) -> EpipError:
    """Name a bad choice, the nearest good one and, if they are few, all of them."""
    by_lowercase = {name.lower(): name for name in allowed}
    message = f"Unknown {kind} {shorten(value)}."
    if nearest := get_close_matches(value.lower()[:100], by_lowercase, n=1):
        message += f" Did you mean {by_lowercase[nearest[0]]}?"
    if listed and 0 < len(by_lowercase) <= 30:
        message += f" Choose from: {', '.join(by_lowercase.values())}."
    return EpipError(message)


def shorten(value: object) -> str:
    """Quote a value from a file so that it cannot flood or steer a terminal."""
    text = "" if value is None else str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def some(names: Sequence[str], most: int = 4) -> str:
    """The first few, and how many more there are."""
    more = len(names) - most
    return ", ".join(name[:80] for name in names[:most]) + f" and {more:,} more" * (more > 0)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        if extra == "reads" and sys.platform == "win32":
            raise EpipError(
                f"{_PURPOSES[extra]} needs pysam, which does not run on Windows. Use WSL, or "
                "give fragments as BED or coverage as bigWig."
            ) from error
        raise EpipError(
            f"{_PURPOSES[extra]} needs {module.partition('.')[0]}, which comes with epip's "
            f"'{extra}' extra. Install epip again with it; in a clone, that is: "
            f"pip install '.[{extra}]'"
        ) from error
    except OSError as error:
        raise EpipError(
            f"{module} is installed but cannot load ({error}). Install the system's OpenMP "
            "library: libgomp1 on Debian, libomp with Homebrew."
        ) from error
