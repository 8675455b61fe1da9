"""Read a sample's assays into one table of peaks each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from epip.errors import input_error
from epip.genome.reference import Reference
from epip.intervals.overlaps import PLACE, merged, overlaps_any
from epip.io.formats.coverage import BEDGRAPH, are_steps, signal_format
from epip.io.formats.peaks import Peaks, read_peaks, sample_columns
from epip.io.source import Source
from epip.progress import Journal
from epip.reading import Reading
from epip.samples.assays import ACCESSIBILITY, ACTIVITY
from epip.samples.clusters import cluster_peaks
from epip.samples.measuring import mean_coverage
from epip.samples.replicates import merge_replicates
from epip.samples.sample import Sample, name_key

Tracks = dict[str, pl.DataFrame]
"""For each assay its peaks, as in `Peaks.table`."""
Files = Mapping[Source, Peaks | None]
"""None for reads or coverage."""
Mapper = Callable[..., Iterator[Peaks | None]]

# Histone marks flank the open site, so borrowed peaks are widened to reach them.
_FLANK = 1_000
_AROUND_TSS = 250
_TOO_MANY_TO_BE_SILENT = 100
_IN_ONE_SEX = ("chrY", "chrW")


def read_files(sample: Sample, map_files: Mapper = map) -> Files:
    sources = list(dict.fromkeys(s for assay in sample.assays for s in sample.files[assay]))
    read = partial(read_sample_file, sample=sample.name)
    return dict(zip(sources, map_files(read, sources), strict=True))


def called_files(sample: Sample, assay: str, files: Files) -> dict[Source, Peaks]:
    return {source: peaks for source in sample.files[assay] if (peaks := files[source])}


def assemble_tracks(
    sample: Sample,
    files: Files,
    listed: pl.DataFrame | None,
    reference: Reference,
    journal: Journal,
) -> Tracks:
    """Merge replicates, and take the signal from any reads or coverage.

    Those are measured at the `listed` enhancers if the sample has no peaks.
    """
    tracks: Tracks = {}
    coverage: dict[str, list[Source]] = {}
    for assay in sample.assays:
        called = called_files(sample, assay, files)
        coverage[assay] = [source for source in sample.files[assay] if source not in called]
        for source, peaks in called.items():
            journal.read(source)
            if not peaks.has_signal and not coverage[assay]:
                journal.warn(
                    f"{source} has no varying signal, so {assay} is used as presence and absence",
                    about=source.name,
                )
        if len(called) > 1:
            journal.note(f"merged {len(called)} replicates of {assay}")
        if called:
            tracks[assay] = merge_replicates([peaks.table for peaks in called.values()])
    peak_calls = dict(tracks)
    for assay, sources in coverage.items():
        if sources:
            regions, where = _regions_for(assay, peak_calls, listed, reference, sources[0])
            signals = np.array([mean_coverage(s, regions, assay == "ATAC") for s in sources])
            depths = np.abs(signals).mean(axis=1, keepdims=True)
            signal = (signals * (depths.mean() / depths)).mean(axis=0)
            measured = regions.with_columns(signal=signal).filter(pl.col("signal") > 0)
            tracks[assay] = Peaks.of(measured).table
            for source in sources:
                journal.read(source)
                journal.note(f"{source} gives the {assay} signal at {where}")
    return {assay: tracks[assay] for assay in sample.assays}


def accessibility(tracks: Tracks) -> pl.DataFrame | None:
    """DNase or ATAC peaks; with both, they count as replicates."""
    found = [tracks[assay] for assay in ACCESSIBILITY if assay in tracks]
    return merge_replicates(found) if found else None


def activity_peaks(tracks: Tracks) -> pl.DataFrame | None:
    """Accessibility, or else H3K27ac."""
    peaks = accessibility(tracks)
    return tracks.get("H3K27ac") if peaks is None else peaks


def left_out_chromosomes(tracks: Tracks, reference: Reference) -> dict[str, frozenset[str]]:
    """For a chromosome, the assays whose files leave it out.

    With so many genes and not one peak, it was filtered away rather than silent.
    """
    covered = {assay: set(peaks["chrom"].unique()) for assay, peaks in tracks.items()}
    gaps = {
        chrom: frozenset(assay for assay in tracks if chrom not in covered[assay])
        for chrom, genes in reference.promoters_by_chromosome.items()
        if len(genes) >= _TOO_MANY_TO_BE_SILENT and chrom not in _IN_ONE_SEX
    }
    return {chrom: missing for chrom, missing in gaps.items() if missing}


def read_sample_file(source: Source, sample: str) -> Peaks | None:
    """None for reads or coverage. Of a table of several samples, it takes this one's column."""
    if source.column is None:
        if (offered := _samples_in(source.afresh(), source.stamp)) is None:
            return None
        if len(offered.names) > 1:
            column = offered.by_key.get(name_key(sample))
            source = replace(source, column=column, columns=offered.names)
    if source.column is not None and len(source.columns) > 1:
        return cluster_peaks(source)
    peaks, reading = _read_version(source.afresh(), source.sha256)
    source.reading.become(reading)
    is_coverage = source.column is None and reading.format == BEDGRAPH and are_steps(peaks.table)
    return None if is_coverage else peaks


class _Offered(NamedTuple):
    names: tuple[str, ...]
    by_key: dict[str, str]


@lru_cache(maxsize=16)
def _samples_in(source: Source, _stamp: tuple[int, ...]) -> _Offered | None:
    """None for reads or coverage. It is kept, since each of a table's samples asks."""
    if source.frame is None and signal_format(source):
        return None
    names = tuple(sample_columns(source))
    return _Offered(names, {name_key(name): name for name in reversed(names)})


@lru_cache(maxsize=1)
def _read_version(source: Source, _version: str) -> tuple[Peaks, Reading]:
    """The last file is kept, because the first is read to tell its assembly."""
    return read_peaks(source), source.reading


def _regions_for(
    assay: str, tracks: Tracks, listed: pl.DataFrame | None, reference: Reference, source: Source
) -> tuple[pl.DataFrame, str]:
    if assay in tracks:
        return tracks[assay].drop("signal", "strength"), "its peaks"
    if lender := next((name for name in ACTIVITY if name in tracks), None):
        regions, where = tracks[lender], f"the {lender} peaks"
    elif listed is not None:
        regions, where = _with_promoters(listed, reference), "the enhancers and the promoters"
    else:
        problem = f"this holds signal but no peaks ({signal_format(source) or BEDGRAPH})"
        remedy = (
            f"Add the sample's peaks too, as in `tracks={{'{assay}': 'peaks.narrowPeak'}}`, or "
            "give `enhancers`. For groups of cells, use epip count"
        )
        raise input_error(source, problem, remedy)
    if not assay.startswith("H"):
        return (merged(regions) if lender else regions), where
    widened = regions.with_columns((pl.col("start") - _FLANK).clip(0), pl.col("end") + _FLANK)
    return merged(widened), where


def _with_promoters(enhancers: pl.DataFrame, reference: Reference) -> pl.DataFrame:
    """The model asks how active a gene's own start is."""
    starts = reference.genes.filter(pl.col("chrom").is_in(enhancers["chrom"].unique().implode()))
    windows = starts.select(
        "chrom", start=(pl.col("tss") - _AROUND_TSS).clip(0), end=pl.col("tss") + _AROUND_TSS
    )
    others = windows.filter(~overlaps_any(windows, enhancers))
    parts = [enhancers.select(PLACE), merged(others) if len(others) else others]
    return pl.concat(parts).unique().sort(PLACE)
