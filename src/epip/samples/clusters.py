"""A cluster's peaks, from a table with a column of signal for each cluster."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from epip.arrays import Floats
from epip.io.formats.peaks import Peaks, SampleColumns, peaks_above, read_sample_columns
from epip.io.source import Source
from epip.reading import Reading

# Fewer rows than this do not show where the background ends.
_FEWEST_ROWS = 100
_STRONG = 0.95
_WEAKEST_PEAKS = 0.05
_BELOW_THOSE = 0.8


def cluster_peaks(source: Source) -> Peaks:
    """Those of `source.column`, which is one of `source.columns`."""
    table, floors, reading = _table_and_floors(replace(source, column=None).afresh(), source.sha256)
    source.reading.become(reading)
    number = source.columns.index(source.column)
    source.reading.signal = table.headings[number]
    column = table.places.with_columns(value=table.values[:, number])
    return peaks_above(source, column, floors[number])


def check_clusters(source: Source) -> None:
    """Read the table now, so that a fault is told once and not for each of its samples."""
    _table_and_floors(source.afresh(), source.sha256)


@lru_cache(maxsize=1)
def _table_and_floors(source: Source, _version: str) -> tuple[SampleColumns, Floats, Reading]:
    table = read_sample_columns(source)
    floors = np.zeros(len(source.columns)) if table.are_called else _background(table.values)
    return table, floors, source.reading


def _background(signal: Floats) -> Floats:
    """For each cluster, the value up to which a site is closed.

    Every row is a peak in some cluster, so the rows' highest values show how weak a peak can be.
    Clusters are compared by their strong peaks, as their depths differ.
    """
    depth = np.quantile(signal, _STRONG, axis=0)
    if len(signal) < _FEWEST_ROWS or signal.shape[1] < 2 or np.any(depth <= 0):
        return np.zeros(signal.shape[1])
    weakest = np.quantile((signal / depth).max(axis=1), _WEAKEST_PEAKS)
    floor = np.maximum(_BELOW_THOSE * weakest * depth, 0)
    # Where closed sites hold 0, the few values under the floor are the weakest peaks.
    zeros, under = np.mean(signal <= 0, axis=0), np.mean((signal > 0) & (signal <= floor), axis=0)
    return np.where(under > np.clip(zeros, _WEAKEST_PEAKS, 2 * _WEAKEST_PEAKS), floor, 0)
