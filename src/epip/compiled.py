"""The decorator for inner loops: compiled once, cached on disk, free of the GIL."""

import sys
from collections.abc import Callable
from functools import cache
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")

_ROOM_BYTES = 1 << 20


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    kernel = numba.njit(function, cache=_can_cache(), nogil=True, error_model="numpy")
    return cast("Callable[P, R]", kernel)


@cache
def provide_cache() -> "TemporaryDirectory[str] | None":
    """For a library that insists on caching its kernels: if need be, a folder for this run."""
    if _can_cache():
        return None
    scratch = TemporaryDirectory()
    numba.config.CACHE_DIR = scratch.name  # type: ignore[attr-defined]
    return scratch


@cache
def _can_cache() -> bool:
    """Not with a read-only install and no home, or a full quota, which only a write shows."""
    try:
        kernel: Any = numba.njit(lambda: None, cache=True)
        with TemporaryFile(dir=kernel.stats.cache_path) as probe:
            probe.write(bytes(_ROOM_BYTES))
            probe.flush()
    except (RuntimeError, OSError):
        sys.dont_write_bytecode = True  # Python would keep a file that was cut short.
        return False
    return True
