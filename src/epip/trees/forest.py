"""Decision trees as flat arrays: what every learner produces and the kernel evaluates."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epip.arrays import Floats, Ints
from epip.trees import kernel

LEAF = -1
MAX_DEPTH = 64
ARRAY_TYPES = {"roots": "<i4", "feature": "<i4", "threshold": "<f4", "child": "<i4", "value": "<f8"}


@dataclass(frozen=True)
class Tree:
    """One tree as a learning library describes it, with node 0 as its root."""

    feature: Ints
    threshold: Floats
    left: Ints
    """Negative at a leaf."""
    right: Ints
    value: Floats


@dataclass(frozen=True, eq=False)
class Forest:
    """A row goes to node `child + 1` if its feature exceeds the threshold, else to `child`.

    So a missing value (NaN) goes to `child`. The forest's output is the sum of its leaves' values.
    An inner node's value is the mean of the leaves under it. No forest exists unchecked.
    """

    roots: Ints
    feature: Ints
    threshold: Floats
    child: Ints
    value: Floats
    feature_count: int

    def __post_init__(self) -> None:
        for name, dtype in ARRAY_TYPES.items():
            array = np.array(getattr(self, name), dtype)
            array.flags.writeable = False
            object.__setattr__(self, name, array)
        self._check()

    @classmethod
    def of(cls, trees: Iterable[Tree], feature_count: int) -> "Forest":
        roots, parts, count = [], [], 0
        for tree in trees:
            order = [0]
            for node in order:
                if tree.left[node] >= 0:
                    order += (tree.left[node], tree.right[node])
            inner = tree.left[order] >= 0
            parts.append(
                (
                    np.where(inner, tree.feature[order], LEAF),
                    np.where(inner, _rounded_down(tree.threshold[order]), 0),
                    np.where(inner, count + 2 * np.cumsum(inner) - 1, LEAF),
                    tree.value[order],
                )
            )
            roots.append(count)
            count += len(order)
        feature, threshold, child, value = map(np.concatenate, zip(*parts, strict=True))
        return cls(np.array(roots), feature, threshold, child, value, feature_count)

    def __len__(self) -> int:
        return len(self.roots)

    def predict(
        self, values: Floats, rows: Sequence[int] | None = None, threads: int = 1
    ) -> Floats:
        """The output for each column of `values`, whose `rows` hold this forest's features."""
        values, places = self._checked_input(values, rows)
        output = np.zeros(values.shape[1])
        cuts = np.linspace(0, len(output), threads + 1).astype(int)

        def run(first: int, stop: int) -> None:
            kernel.evaluate(self._plan, values, places, output, first, stop)

        if threads == 1:
            run(0, len(output))
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(run, cuts[:-1], cuts[1:]))
        return output

    def contributions(self, values: Floats, rows: Sequence[int] | None = None) -> Floats:
        """How far each feature (row) moved each output (column) along its paths from the roots."""
        values, places = self._checked_input(values, rows)
        moved = np.zeros((self.feature_count, values.shape[1]))
        kernel.attribute(
            self.roots, self.feature, self.threshold, self.child, self.value, values[places], moved
        )
        return moved

    @property
    def baseline(self) -> float:
        """The output before any feature is looked at."""
        return float(self.value[self.roots].sum())

    def _checked_input(self, values: Floats, rows: Sequence[int] | None) -> tuple[Floats, Ints]:
        places = np.arange(len(values))[slice(None) if rows is None else list(rows)]
        if values.ndim != 2 or len(places) != self.feature_count:
            raise ValueError(f"expected {self.feature_count} features, got {len(places)}")
        return np.ascontiguousarray(values, np.float32), places

    @cached_property
    def _plan(self) -> kernel.Plan:
        return kernel.plan(self.roots, self.feature, self.threshold, self.child, self.value)

    def _check(self) -> None:
        count, roots = len(self.feature), self.roots
        nodes = (self.feature, self.threshold, self.child, self.value)
        if any(array.shape != (count,) for array in nodes) or roots.ndim != 1 or not len(roots):
            raise ValueError("a forest's arrays differ in length")
        if roots[0] != 0 or roots.max() >= count or np.any(roots[1:] <= roots[:-1]):
            raise ValueError("a tree's root is out of range")
        if self.feature.min() < LEAF or self.feature.max() >= self.feature_count:
            raise ValueError("a node's feature is out of range")
        if np.isnan(self.threshold).any() or not np.all(np.abs(self.value) < 1e6):
            raise ValueError("a node holds a value that is not a usable number")
        inner = np.flatnonzero(self.feature != LEAF)
        child = self.child[inner].astype(np.int64)
        tree_end = np.append(roots[1:], count)[np.searchsorted(roots, inner, "right") - 1]
        if np.any(child <= inner) or np.any(child + 1 >= tree_end):
            raise ValueError("a node's child is out of range")
        if np.any(np.bincount(np.concatenate([roots, child, child + 1]), minlength=count) != 1):
            raise ValueError("a node has no parent, or two")
        level: Ints = roots
        for _ in range(MAX_DEPTH + 1):
            firsts = self.child[level[self.feature[level] != LEAF]]
            if not len(firsts):
                return
            level = np.concatenate([firsts, firsts + 1])
        raise ValueError(f"a tree is deeper than {MAX_DEPTH}")


def _rounded_down(thresholds: Floats) -> Floats:
    """The single-precision thresholds that split single-precision values as the exact ones do."""
    largest = np.finfo(np.float32).max
    nearest = np.clip(thresholds, -largest, largest).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
