"""Samples grouped into conditions, and the replicates that each has of an assay."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from epip.analysis.comparing.labels import ask_about_labels
from epip.dataset.dataset import Dataset
from epip.errors import EpipError
from epip.io.formats.peaks import Peaks
from epip.io.formats.scale import Scale
from epip.io.source import Source
from epip.progress import Journal
from epip.samples.assays import ACCESSIBILITY
from epip.samples.loaded import LoadedSample
from epip.samples.replicates import merge_replicates
from epip.samples.sample import Sample


@dataclass(frozen=True)
class Replicate:
    name: str
    batch: str | None
    peaks: pl.DataFrame
    """As in `Peaks.table`."""
    column: pl.DataFrame | None
    """This, `scale` and `outside` are as in `Peaks`."""
    scale: Scale | None = None
    outside: float | None = None
    size_factor: float | None = None


@dataclass(frozen=True)
class Condition:
    """A sample that the sheet gives no condition is one by itself."""

    name: str
    members: tuple[tuple[Sample, LoadedSample], ...]

    def replicates(self, assay: str) -> list[Replicate]:
        """Its samples or, if only one has the assay, that one's files.

        Files of a sample among several are merged: they agree more than the samples do.
        """
        found = [files for member in self.members if (files := _files(*member, assay))]
        return found[0] if len(found) == 1 else [_merged(files) for files in found]

    @cached_property
    def pooled(self) -> LoadedSample:
        """All of its samples as one."""
        loaded = [sample for _, sample in self.members]
        if len(loaded) == 1:
            return replace(loaded[0], name=self.name)
        tracks = {}
        for assay in dict.fromkeys(assay for sample in loaded for assay in sample.tracks):
            tracks[assay] = merge_replicates([s.tracks[assay] for s in loaded if assay in s.tracks])

        def present(role: str) -> list[Any]:
            return [found for s in loaded if (found := getattr(s, role)) is not None]

        regions: dict[str, Any] = {
            role: pl.concat(found) if (found := present(role)) else None
            for role in ("enhancers", "loops")
        }
        return replace(
            loaded[0],
            name=self.name,
            journal=Journal(self.name),
            tracks=tracks,
            replicates={},
            expression=_mean_expression(found) if (found := present("expression")) else None,
            contacts=tuple(s for sources in present("contacts") for s in sources) or None,
            **regions,
        )


def conditions_of(dataset: Dataset, loaded: Sequence[LoadedSample]) -> list[Condition]:
    samples = dataset.samples
    ask_about_labels(dataset.file("samples"), samples, dataset.inputs.roles)
    without = [sample.name for sample in samples if sample.condition is None]
    if 0 < len(without) < len(samples):
        raise EpipError(
            f"{without[0]} has no condition, though other samples do. Fill it in on the sheet."
        )
    members = defaultdict(list)
    for sample, found in zip(samples, loaded, strict=True):
        members[sample.condition or sample.name].append((sample, found))
    return [Condition(name, tuple(group)) for name, group in members.items()]


def are_one_table(replicates: Sequence[Replicate]) -> bool:
    """Whether they are all columns, on the same rows."""
    first = replicates[0].column
    return first is not None and all(
        r.column is not None and r.column[:, :3].equals(first[:, :3]) for r in replicates
    )


def _files(sample: Sample, loaded: LoadedSample, assay: str) -> list[Replicate]:
    """DNase and ATAC stand for each other."""
    found: list[tuple[Source, Peaks]] = []
    for name in ACCESSIBILITY if assay in ACCESSIBILITY else (assay,):
        if name in loaded.tracks:
            files = loaded.replicates.get(name) or {
                sample.files[name][0]: Peaks(loaded.tracks[name], has_signal=True)
            }
            found += files.items()
    return [
        Replicate(
            f"{sample.name} #{number}" if len(found) > 1 else sample.name,
            sample.batches.get(source),
            peaks.table,
            peaks.column,
            peaks.scale,
            peaks.outside,
            sample.size_factors.get(source),
        )
        for number, (source, peaks) in enumerate(found, start=1)
    ]


def _merged(files: Sequence[Replicate]) -> Replicate:
    if len(files) == 1:
        return files[0]
    column = None
    if are_one_table(files):
        columns = [file.column for file in files if file.column is not None]
        column = columns[0].with_columns(value=np.sum([c["value"] for c in columns], axis=0))
    peaks = merge_replicates([file.peaks for file in files])
    return replace(
        files[0],
        name=files[0].name.removesuffix(" #1"),
        peaks=peaks,
        column=column,
        outside=_total([file.outside for file in files]),
        size_factor=_total([file.size_factor for file in files]),
    )


def _total(parts: Sequence[float | None]) -> float | None:
    return None if None in parts else sum(filter(None, parts))


def _mean_expression(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    rows = pl.concat(table.with_row_index() for table in tables)
    return rows.group_by("index").agg(pl.mean("level", "idr")).sort("index").drop("index")
