"""Read a sample's assays into one table of peaks each."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.errors import input_error
from epip.genome.reference import Reference
from epip.intervals.overlaps import Intervals, merged, shared_chromosomes
from epip.io.formats import bigfiles
from epip.io.formats.peaks import Peaks, read_peaks
from epip.io.source import Source
from epip.progress import Journal
from epip.samples.assays import ACCESSIBILITY
from epip.samples.clusters import cluster_peaks
from epip.samples.replicates import merge_replicates
from epip.samples.sample import Sample

Tracks = dict[str, pl.DataFrame]
"""For each assay its peaks, as in `Peaks.table`."""
Mapper = Callable[..., Iterator[Peaks | None]]

# Histone marks flank the open site, so borrowed peaks are widened to reach them.
_FLANK = 1_000
_TOO_MANY_TO_BE_SILENT = 100
_IN_ONE_SEX = ("chrY", "chrW")


def read_files(sample: Sample, map_files: Mapper = map) -> dict[Source, Peaks | None]:
    """The peaks in each of the sample's assay files; None for a bigWig."""
    sources = list(dict.fromkeys(s for assay in sample.assays for s in sample.files[assay]))
    return dict(zip(sources, map_files(read_sample_file, sources), strict=True))


def assemble_tracks(sample: Sample, files: dict[Source, Peaks | None], journal: Journal) -> Tracks:
    """Merge replicates, and take the signal from any bigWig or coverage bedGraph."""
    tracks: Tracks = {}
    coverage: dict[str, list[Source]] = {}
    for assay in sample.assays:
        called = {
            s: peaks for s in sample.files[assay] if (peaks := files[s]) and not peaks.is_coverage
        }
        coverage[assay] = [source for source in sample.files[assay] if source not in called]
        for source, peaks in called.items():
            if not peaks.has_signal and not coverage[assay]:
                journal.warn(
                    f"{source} has no varying signal, so {assay} is used as presence and absence"
                )
        if len(called) > 1:
            journal.note(f"merged {len(called)} replicates of {assay}")
        if called:
            tracks[assay] = merge_replicates([peaks.table for peaks in called.values()])
    peak_calls = dict(tracks)
    for assay, sources in coverage.items():
        if sources:
            regions = _regions_for(assay, peak_calls, sources[0], journal)
            signal = np.mean([_mean_signal(s, files[s], regions) for s in sources], axis=0)
            if not np.any(signal > 0):
                raise input_error(sources[0], "no signal at any peak", "Check its chromosomes")
            measured = regions.with_columns(signal=signal).filter(pl.col("signal") > 0)
            tracks[assay] = Peaks.of(measured).table
    return {assay: tracks[assay] for assay in sample.assays}


def accessibility(tracks: Tracks) -> pl.DataFrame | None:
    """DNase or ATAC peaks; with both, they count as replicates."""
    found = [tracks[assay] for assay in ACCESSIBILITY if assay in tracks]
    return merge_replicates(found) if found else None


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


def read_sample_file(source: Source) -> Peaks | None:
    """None for a bigWig. The last file is kept, because the first is read to tell its assembly."""
    if source.column is not None:
        return cluster_peaks(source, source.column)
    return _read_version(source, source.sha256)


@lru_cache(maxsize=1)
def _read_version(source: Source, _version: str) -> Peaks | None:
    return None if bigfiles.is_bigwig(source) else read_peaks(source)


def _regions_for(assay: str, tracks: Tracks, source: Source, journal: Journal) -> pl.DataFrame:
    if assay in tracks:
        journal.note(f"{source} gives the signal of the {assay} peaks")
        return tracks[assay].drop("signal", "strength")
    lender = next((name for name in (*ACCESSIBILITY, "H3K27ac") if name in tracks), None)
    if lender is None:
        remedy = f"Add the sample's peaks too, as in `tracks={{'{assay}': 'peaks.narrowPeak'}}`"
        raise input_error(source, "this holds signal but no peaks", remedy)
    journal.note(f"{source} gives the {assay} signal at the {lender} peaks")
    flank = _FLANK if assay.startswith("H") else 0
    return merged(
        tracks[lender].with_columns((pl.col("start") - flank).clip(0), pl.col("end") + flank)
    )


def _mean_signal(source: Source, bedgraph: Peaks | None, regions: pl.DataFrame) -> Floats:
    if bedgraph is None:
        return bigfiles.mean_signal(source, regions)
    means = np.zeros(len(regions))
    for numbers, rows, steps in shared_chromosomes(regions, bedgraph.table):
        spans, tiles = Intervals.of(rows), Intervals.of(steps)
        region, tile = tiles.join(spans)
        bases = np.minimum(spans.end[region], tiles.end[tile]) - np.maximum(
            spans.start[region], tiles.start[tile]
        )
        totals = np.bincount(region, bases * steps["signal"].to_numpy()[tile], len(spans))
        means[numbers] = totals / (spans.end - spans.start)
    return means
