"""A cluster's peaks, from a table with a column of signal for each cluster."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.errors import input_error
from epip.io.formats.peaks import Peaks, read_cluster_table
from epip.io.source import Source

# Fewer rows than this do not show where the background ends.
_FEWEST_ROWS = 100
_STRONG = 0.95
_WEAKEST_PEAKS = 0.05
_BELOW_THOSE = 0.8


def cluster_peaks(source: Source, cluster: str) -> Peaks:
    table, floors = _table_and_floors(replace(source, column=None), source.sha256)
    column = table[:, :3].with_columns(value=table[cluster])
    peaks = column.rename({"value": "signal"}).filter(pl.col("signal") > floors[cluster])
    if peaks.is_empty():
        raise input_error(source, f"cluster {cluster} has no positive signal", "Remove its column")
    return replace(Peaks.of(peaks), column=column)


@lru_cache(maxsize=1)
def _table_and_floors(source: Source, _version: str) -> tuple[pl.DataFrame, dict[str, float]]:
    table = read_cluster_table(source)
    floors = _background(table[:, 3:].to_numpy())
    return table, dict(zip(table.columns[3:], floors, strict=True))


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
    return np.where(under > np.minimum(zeros, 2 * _WEAKEST_PEAKS), floor, 0)
