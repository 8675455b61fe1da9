"""Look up a chromosome's contacts, and what is usual at each distance."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from epip.arrays import Bools, Floats, Ints
from epip.errors import EpipError
from epip.intervals.overlaps import Intervals, expand_runs
from epip.io.formats.matrices import Band, BinaryMatrix, Matrix
from epip.io.formats.rao import RaoFolder
from epip.samples.loaded import LoadedSample


def open_matrix(
    sample: LoadedSample, resolution: int | None = None, normalization: str | None = None
) -> Matrix:
    assert sample.contacts is not None
    source, *others = sample.contacts
    if others:
        raise EpipError(f"{sample.name} has several contact matrices. Merge them, or give one.")
    matrix = (RaoFolder if source.is_folder else BinaryMatrix)(source, resolution, normalization)
    if sample.reference.assembly is not None:
        sample.reference.assembly.check_sizes(source, matrix.sizes())
    return matrix


@dataclass(frozen=True)
class Pixels:
    band: Band

    def at(self, first: Ints, second: Ints) -> Floats:
        """The contact between bins, NaN where either is masked."""
        keys, values = self._sorted
        wanted = (np.minimum(first, second) << 32) + np.maximum(first, second)
        place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        found = np.where(keys[place] == wanted, values[place], 0.0)
        return np.where(self._usable(first) & self._usable(second), found, np.nan)

    def under(self, first: Intervals, second: Intervals) -> tuple[Floats, Bools]:
        """For pairs of regions, the highest pixel they overlap and whether any is masked."""
        size = self.band.resolution
        pair, row = expand_runs(first.start // size, (first.end - 1) // size + 1)
        low, high = second.start // size, (second.end - 1) // size + 1
        cell, column = expand_runs(low[pair], high[pair])
        values = self.at(row[cell], column)
        starts = np.searchsorted(pair[cell], np.arange(len(first)))
        return np.fmax.reduceat(values, starts), np.logical_or.reduceat(np.isnan(values), starts)

    def diagonal(self, anchors: Ints, offset: int) -> Floats:
        """The usable contacts of the anchor bins with the bins `offset` to either side."""
        values = np.concatenate([self.at(anchors, anchors + step) for step in (-offset, offset)])
        return np.asarray(values[~np.isnan(values)])

    def enrichment(self, first: Ints, second: Ints, radius: int) -> Floats:
        """Observed over expected contact in the pixels within `radius`; NaN if all are masked."""
        observed, expected = np.zeros((2, len(first)))
        for across, down in product(range(-radius, radius + 1), repeat=2):
            found = self.at(first + across, second + down)
            apart = np.abs(first + across - second - down)
            usual = self._expected[np.minimum(apart, len(self._expected) - 1)]
            observed += np.nan_to_num(found)
            expected += np.where(np.isnan(found), 0, usual)
        return np.where(expected > 0, observed, np.nan) / np.where(expected > 0, expected, 1)

    @cached_property
    def _expected(self) -> Floats:
        """The mean contact between usable bins that are 0, 1, 2... apart, and then a last 0."""
        totals, usable = (
            np.bincount(self.band.column - self.band.row, self.band.value),
            self.band.usable,
        )
        cells = [
            np.count_nonzero(usable[apart:] & usable[: len(usable) - apart])
            for apart in range(len(totals))
        ]
        return np.append(totals / np.maximum(cells, 1), 0)

    def _usable(self, bins: Ints) -> Bools:
        usable = self.band.usable
        return (bins >= 0) & (bins < len(usable)) & usable[np.clip(bins, 0, len(usable) - 1)]

    @cached_property
    def _sorted(self) -> tuple[Ints, Floats]:
        keys = (self.band.row << 32) + self.band.column
        order = np.argsort(keys, kind="stable")
        return keys[order], self.band.value[order]
