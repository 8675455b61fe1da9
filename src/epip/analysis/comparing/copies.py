"""Refuse replicates that are the same data, which would make every difference significant."""

from collections.abc import Sequence

import numpy as np

from epip.arrays import Floats
from epip.errors import EpipError

_STRONGEST = 500
_FEWEST_ROWS = 10
_NEARLY_ALL = 0.95


def check_distinct(values: Floats, names: Sequence[str], assay: str) -> None:
    """`values` has a column of signal for each replicate. A multiple may have been rounded."""
    strong = values[np.argsort(values.sum(axis=1))[-min(_STRONGEST, len(values) // 2 + 1) :]]
    if len(strong) < _FEWEST_ROWS:
        return
    unit = strong / np.maximum(np.linalg.norm(strong, axis=0), 1e-300)
    likeness = unit.T @ unit - 2 * np.eye(len(names))
    rounding = 0.0 if np.any(strong % 1) else 0.5
    for at, other in enumerate(likeness.argmax(axis=1)):
        ours, theirs = strong[:, [at, other]][strong[:, [at, other]].any(axis=1)].T
        factor = ours.sum() / theirs.sum() if theirs.any() else 0.0
        slack = np.minimum(rounding * (1 + factor), 0.1 * ours) + 0.01 * ours
        if (
            len(ours) >= _FEWEST_ROWS
            and np.mean(abs(ours - factor * theirs) <= slack) >= _NEARLY_ALL
        ):
            how = "the same data" if abs(factor - 1) < 0.01 else "the same data, but for a factor"
            raise EpipError(
                f"The {assay} replicates {names[at]} and {names[other]} are {how}, so they cannot "
                "show how much replicates vary. Check their `path` and `column`, and list each "
                "library once."
            )
