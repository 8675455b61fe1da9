"""The decorator for inner loops: compiled once, cached on disk, free of the GIL."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    try:
        kernel = numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # Neither the install nor the home folder is writable.
        kernel = numba.njit(function, nogil=True, error_model="numpy")
    return cast("Callable[P, R]", kernel)
