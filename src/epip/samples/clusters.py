"""A cluster's peaks, from a table with a column of signal for each cluster."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from epip.arrays import Floats
from epip.io.formats.peaks import Peaks, SampleColumns, peaks_above, read_sample_columns
from epip.io.formats.scale import Scale, on_a_linear_scale
from epip.io.output.destination import record_of
from epip.io.source import Source
from epip.reading import Reading

OUTSIDE_PEAKS = "reads_outside_peaks"
"""In the provenance of a table of counts: those of each column."""
# Fewer rows than this do not show where the background ends.
_FEWEST_ROWS = 100
_STRONG = 0.95
_WEAKEST_PEAKS = 0.05
_BELOW_THOSE = 0.8


@dataclass(frozen=True)
class _Clusters:
    table: SampleColumns
    scale: Scale | None
    floors: Floats
    outside: Mapping[str, float]
    reading: Reading


def cluster_peaks(source: Source) -> Peaks:
    """Those of `source.column`, which is one of `source.columns`."""
    found = _read_version(replace(source, column=None).afresh(), source.sha256)
    source.reading.become(found.reading)
    number = source.columns.index(source.column)
    source.reading.signal = heading = found.table.headings[number]
    source.reading.scale = found.scale and found.scale.value
    column = found.table.places.with_columns(value=found.table.values[:, number])
    peaks = peaks_above(source, column, found.floors[number])
    return replace(peaks, scale=found.scale, outside=found.outside.get(heading))


def check_clusters(source: Source) -> None:
    """Read the table now, so that a fault is told once and not for each of its samples."""
    _read_version(source.afresh(), source.sha256)


# A sheet's samples may each draw on a table for every assay.
@lru_cache(maxsize=4)
def _read_version(source: Source, version: str) -> _Clusters:
    table, scale = read_sample_columns(source), None
    floors: Floats = np.zeros(len(source.columns))
    if not table.are_called:
        values, scale = on_a_linear_scale(source, table.values)
        table, floors = replace(table, values=values), _background(values)
    record = record_of(source.path) if source.path else {}
    outside = record.get(OUTSIDE_PEAKS, {}) if record.get("result_sha256") == version else {}
    return _Clusters(table, scale, floors, outside, source.reading)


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
