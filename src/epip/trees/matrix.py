"""Named features of a block of pairs, laid out for the forest kernel."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from epip.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class FeatureMatrix:
    names: tuple[str, ...]
    values: Floats
    """Single precision, a row for each feature and a column for each pair."""

    @classmethod
    def of(
        cls, features: Iterable[tuple[str, Floats]], names: tuple[str, ...], length: int
    ) -> "FeatureMatrix":
        """Collect the features called `names`. Those that never come are missing (NaN)."""
        values = np.empty((len(names), length), np.float32)
        unfilled = {name: row for row, name in enumerate(names)}
        for name, column in features:
            if name in unfilled:
                values[unfilled.pop(name)] = column
        values[list(unfilled.values())] = np.nan
        return cls(names, values)

    @property
    def pair_count(self) -> int:
        return int(self.values.shape[1])

    def of_pairs(self, chosen: Ints | Bools) -> "FeatureMatrix":
        columns = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return FeatureMatrix(self.names, self.values.take(columns, axis=1))

    def rows_of(self, names: Iterable[str]) -> list[int]:
        rows = {name: row for row, name in enumerate(self.names)}
        return [rows[name] for name in names]

    def __getitem__(self, name: str) -> Floats:
        return self.values[self.names.index(name), :]
