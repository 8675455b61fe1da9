"""Refuse replicates that are the same data, which would make every difference significant."""

from collections.abc import Sequence

import numpy as np

from epip.arrays import Floats
from epip.errors import EpipError

_ROWS_SAMPLED = 5_000
_FEWEST_ROWS = 10
_NEARLY_ALL = 0.99


def check_distinct(values: Floats, names: Sequence[str], assay: str) -> None:
    """`values` has a column of signal for each replicate, which is 0 where it has no peak."""
    rows = values[:: len(values) // _ROWS_SAMPLED + 1]
    unit = rows / np.maximum(np.linalg.norm(rows, axis=0), 1e-300)
    likeness = unit.T @ unit - 2 * np.eye(len(names))
    for at, other in enumerate(likeness.argmax(axis=1)):
        if (factor := _factor(values[:, at], values[:, other])) is not None:
            how = "the same data" if abs(factor - 1) < 0.01 else "the same data, but for a factor"
            raise EpipError(
                f"The {assay} replicates {names[at]} and {names[other]} are {how}, so they cannot "
                "show how much replicates vary. Check their `path` and `column`, and list each "
                "library once."
            )


def _factor(ours: Floats, theirs: Floats) -> float | None:
    """If one is a multiple of the other, which may have been rounded."""
    both = (ours > 0) & (theirs > 0)
    if both.sum() < _FEWEST_ROWS:
        return None
    if np.array_equal(ours, theirs):
        return 1.0
    ours, theirs = ours[both], theirs[both]
    # Widths and capped scores agree in true replicates too.
    commonest = np.unique(ours, return_counts=True)[1]
    if len(commonest) < _FEWEST_ROWS or 2 * commonest.max() > len(ours):
        return None
    factor = float(ours.sum() / theirs.sum())
    rounding = _step(ours) + factor * _step(theirs)
    is_close = abs(ours - factor * theirs) <= rounding / 2 + 0.01 * ours
    return factor if is_close.mean() >= _NEARLY_ALL else None


def _step(values: Floats) -> float:
    return float(np.diff(np.unique(values)).min(initial=1))
