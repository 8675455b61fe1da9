"""Put samples on equal terms, so that how they were measured never looks like biology."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from epip.dataset.candidates import candidate_enhancers
from epip.dataset.dataset import Dataset
from epip.errors import EpipError
from epip.intervals.overlaps import merged
from epip.progress import Journal
from epip.samples import elements
from epip.samples.assays import ACCESSIBILITY, LABELS
from epip.samples.loaded import LoadedSample
from epip.samples.tracks import Tracks, accessibility, left_out_chromosomes


def common_assays(samples: Sequence[LoadedSample]) -> list[str]:
    first, *others = _aligned_tracks(samples)
    return [assay for assay in first if all(assay in other for other in others)]


def on_common_assays(samples: Sequence[LoadedSample], journal: Journal) -> list[LoadedSample]:
    """Only the assays that all have, and signal only if all have that."""
    tracks, common = _aligned_tracks(samples), common_assays(samples)
    if not common:
        raise EpipError("The samples have no assay in common, so nothing in them can be compared.")
    left_out = sorted({assay for own in tracks for assay in own} - set(common))
    if left_out:
        journal.warn(f"leaving out {', '.join(left_out)}, which not all samples have")
    for assay in common:
        if len({own[assay]["signal"].n_unique() == 1 for own in tracks}) > 1:
            journal.warn(f"{assay} has no signal in some sample, so all use presence and absence")
            for own in tracks:
                own[assay] = own[assay].with_columns(signal=1.0, strength=1.0)
    uneven: dict[str, Any] = {
        role: None
        for role in ("expression", *LABELS)
        if len({getattr(sample, role) is None for sample in samples}) > 1
    }
    if uneven:
        journal.warn(f"leaving out {', '.join(uneven)}, which not all samples have")
    return [
        replace(sample, tracks={assay: own[assay] for assay in common}, journal=journal, **uneven)
        for sample, own in zip(samples, tracks, strict=True)
    ]


def common_chromosomes(samples: Sequence[LoadedSample]) -> set[str]:
    """Those on which every sample has a peak, and that no file leaves out."""
    covered = (
        {chrom for peaks in s.tracks.values() for chrom in peaks["chrom"].unique()} for s in samples
    )
    return set.intersection(*covered).difference(
        *(left_out_chromosomes(s.tracks, s.reference) for s in samples)
    )


def shared_enhancers(
    dataset: Dataset, samples: Sequence[LoadedSample], journal: Journal
) -> pl.DataFrame:
    """Those of the argument `enhancers`, or else the union of the samples' own."""
    if dataset.enhancers is not None:
        return elements.distinct_enhancers(dataset.enhancers, journal)
    quiet = Journal(journal.sample, quiet=True)
    own = (candidate_enhancers(dataset, replace(sample, journal=quiet)) for sample in samples)
    enhancers = elements.cut_wide(merged(pl.concat(own)))
    journal.note(f"{len(enhancers):,} enhancers, the union of the samples' own")
    return enhancers


def _aligned_tracks(samples: Sequence[LoadedSample]) -> list[Tracks]:
    """DNase and ATAC stand for each other, so they go under one name. Other marks do not."""
    name = "DNase" if any("DNase" in sample.tracks for sample in samples) else "ATAC"
    is_one_mark = len({s.stand_in for s in samples if "H3K27ac" in s.tracks}) <= 1
    aligned = []
    for sample in samples:
        marks = {} if is_one_mark else {"H3K27ac": sample.stand_in or "H3K27ac"}
        others = {
            marks.get(assay, assay): peaks
            for assay, peaks in sample.tracks.items()
            if assay not in ACCESSIBILITY
        }
        peaks = accessibility(sample.tracks)
        aligned.append(others if peaks is None else {name: peaks, **others})
    return aligned
