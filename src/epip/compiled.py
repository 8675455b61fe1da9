"""The decorator for inner loops: compiled once, cached on disk, free of the GIL."""

from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core.caching import Cache

P = ParamSpec("P")
R = TypeVar("R")
_save: Callable[..., None] = Cache.save_overload


def _save_if_possible(cache: Cache, signature: object, code: object) -> None:
    with suppress(OSError):
        _save(cache, signature, code)


# numba has no setting for a full disk, and edgePython's kernels are cached through it too.
Cache.save_overload = _save_if_possible  # type: ignore[method-assign]


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    try:
        kernel = numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # Neither the install nor the home folder is writable.
        kernel = numba.njit(function, nogil=True, error_model="numpy")
    return cast("Callable[P, R]", kernel)
