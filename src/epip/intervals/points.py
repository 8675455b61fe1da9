"""Weighted points on a chromosome, and the sums over them that features are made of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epip.arrays import Floats, Ints
from epip.compiled import compiled


@dataclass(frozen=True)
class Points:
    """Positions in ascending order, each with a weight."""

    position: Ints
    weight: Floats

    @classmethod
    def pooled(cls, *parts: "Points") -> "Points":
        position = np.concatenate([part.position for part in parts])
        order = np.argsort(position, kind="stable")
        return cls(position[order], np.concatenate([part.weight for part in parts])[order])

    def __len__(self) -> int:
        return len(self.position)

    def scaled(self, factor: float | Floats) -> "Points":
        return Points(self.position, self.weight * factor)

    def rank(self, at: Ints) -> Ints:
        """How many points lie before each position."""
        return np.searchsorted(self.position, at)

    def before(self, at: Ints) -> Floats:
        """The total weight before each position."""
        return self._prefix_sums[self.rank(at)]

    def sides(self, at: Ints, scale: float) -> tuple[Floats, Floats]:
        """The weight to the left and to the right of each position, fading as exp(-d / scale)."""
        if scale not in self._faded:
            self._faded[scale] = _faded_totals(self.position, self.weight, float(scale))
        return _faded_sides(self.position, *self._faded[scale], at, self.rank(at), float(scale))

    def around(self, at: Ints, scale: float) -> Floats:
        left, right = self.sides(at, scale)
        return left + right

    def strongest(self, first: Ints, stop: Ints) -> Floats:
        """The largest weight among the points ranked `first:stop`, 0 if there are none."""
        return _range_maxima(self._maxima, first, stop)

    def pull(self, at: Ints, reach: int, floor: int, exponent: float = 1.0) -> Floats:
        """The weight within `reach`, each point's scaled by (floor / max(d, floor)) ** exponent."""
        first, stop = self.rank(at - reach), self.rank(at + reach)
        return _power_law_sums(self.position, self.weight, at, first, stop, floor, exponent)

    @cached_property
    def _faded(self) -> dict[float, tuple[Floats, Floats]]:
        return {}

    @cached_property
    def _prefix_sums(self) -> Floats:
        return np.concatenate([[0.0], np.cumsum(self.weight)])

    @cached_property
    def _maxima(self) -> Floats:
        """A sparse table: row k holds the maximum of each run of 2**k weights."""
        table = np.zeros((max(len(self).bit_length(), 1), len(self)), np.float32)
        table[0] = self.weight
        for level in range(1, len(table)):
            half = 1 << (level - 1)
            table[level, :-half] = np.maximum(table[level - 1, :-half], table[level - 1, half:])
        return table


@compiled
def _faded_totals(position: Ints, weight: Floats, scale: float) -> tuple[Floats, Floats]:
    count = len(position)
    fade = np.exp((position[:-1] - position[1:]) / scale)
    from_left, from_right = weight.copy(), weight.copy()
    for i in range(1, count):
        from_left[i] += from_left[i - 1] * fade[i - 1]
    for i in range(count - 2, -1, -1):
        from_right[i] += from_right[i + 1] * fade[i]
    return from_left, from_right


@compiled
def _faded_sides(
    position: Ints, from_left: Floats, from_right: Floats, at: Ints, rank: Ints, scale: float
) -> tuple[Floats, Floats]:
    left, right = np.zeros(len(at)), np.zeros(len(at))
    for i in range(len(at)):
        after = rank[i]
        if after > 0:
            left[i] = from_left[after - 1] * np.exp((position[after - 1] - at[i]) / scale)
        if after < len(position):
            right[i] = from_right[after] * np.exp((at[i] - position[after]) / scale)
    return left, right


@compiled
def _power_law_sums(
    position: Ints, weight: Floats, at: Ints, first: Ints, stop: Ints, floor: int, exponent: float
) -> Floats:
    sums = np.zeros(len(at))
    for i in range(len(at)):
        total = 0.0
        for j in range(first[i], stop[i]):
            closeness = floor / max(abs(position[j] - at[i]), floor)
            total += weight[j] * (closeness if exponent == 1.0 else closeness**exponent)
        sums[i] = total
    return sums


@compiled
def _range_maxima(table: Floats, first: Ints, stop: Ints) -> Floats:
    maxima = np.zeros(len(first), np.float32)
    for i in range(len(first)):
        length = stop[i] - first[i]
        if length > 0:
            level = 0
            while length >> (level + 1):
                level += 1
            maxima[i] = max(table[level, first[i]], table[level, stop[i] - (1 << level)])
    return maxima
