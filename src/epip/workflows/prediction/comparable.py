"""Put samples on equal terms, so that how they were measured never looks like biology."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from epip.errors import EpipError
from epip.intervals.overlaps import merged
from epip.progress import Journal
from epip.samples import elements
from epip.samples.assays import ACCESSIBILITY
from epip.samples.tracks import Tracks, accessibility
from epip.workflows.runs.evidence import Evidence, candidate_enhancers
from epip.workflows.runs.inputs import Run


def common_assays(evidences: Sequence[Evidence]) -> list[str]:
    first, *others = _aligned_tracks(evidences)
    return [assay for assay in first if all(assay in other for other in others)]


def on_common_assays(evidences: Sequence[Evidence], journal: Journal) -> list[Evidence]:
    """Only the assays that all have, and signal only if all have that."""
    tracks, common = _aligned_tracks(evidences), common_assays(evidences)
    if not common:
        raise EpipError("The samples have no assay in common, so nothing in them can be compared.")
    left_out = sorted({assay for own in tracks for assay in own} - set(common))
    if left_out:
        journal.note(f"leaving out {', '.join(left_out)}, which not all samples have")
    for assay in common:
        if len({own[assay]["signal"].n_unique() == 1 for own in tracks}) > 1:
            journal.warn(f"{assay} has no signal in some sample, so all use presence and absence")
            for own in tracks:
                own[assay] = own[assay].with_columns(signal=1.0)
    return [
        replace(evidence, tracks={assay: own[assay] for assay in common}, journal=journal)
        for evidence, own in zip(evidences, tracks, strict=True)
    ]


def common_chromosomes(evidences: Sequence[Evidence]) -> set[str]:
    """Those on which every sample has a peak, and that no file leaves out."""
    covered = (
        {chrom for peaks in e.tracks.values() for chrom in peaks["chrom"].unique()}
        for e in evidences
    )
    return set.intersection(*covered).difference(*(e.context.gaps for e in evidences))


def at_equal_depth(evidences: Sequence[Evidence]) -> list[Evidence]:
    """Each assay cut to its strongest peaks, as many as the shallowest sample has."""
    shared = pl.col("chrom").is_in(common_chromosomes(evidences))
    depths = {
        assay: min(len(e.tracks[assay].filter(shared)) for e in evidences)
        for assay in evidences[0].tracks
    }

    def strongest(assay: str, peaks: pl.DataFrame) -> pl.DataFrame:
        weakest = pl.col("signal").filter(shared).top_k(depths[assay]).min()
        return peaks.filter(pl.col("signal") >= weakest) if depths[assay] else peaks

    return [
        replace(e, tracks={a: strongest(a, peaks) for a, peaks in e.tracks.items()})
        for e in evidences
    ]


def shared_enhancers(run: Run, evidences: Sequence[Evidence], journal: Journal) -> pl.DataFrame:
    """Those given with -e, or else the union of the samples' own."""
    if run.enhancers is not None:
        return elements.distinct_enhancers(run.enhancers, journal)
    quiet = Journal(journal.sample, quiet=True)
    own = (candidate_enhancers(run, replace(evidence, journal=quiet)) for evidence in evidences)
    enhancers = elements.cut_wide(merged(pl.concat(own)))
    journal.note(f"{len(enhancers):,} enhancers, the union of the samples' own")
    return enhancers


def _aligned_tracks(evidences: Sequence[Evidence]) -> list[Tracks]:
    """DNase and ATAC stand for each other, so they go under one name."""
    name = "DNase" if any("DNase" in evidence.tracks for evidence in evidences) else "ATAC"
    aligned = []
    for evidence in evidences:
        others = {
            assay: peaks for assay, peaks in evidence.tracks.items() if assay not in ACCESSIBILITY
        }
        peaks = accessibility(evidence.tracks)
        aligned.append(others if peaks is None else {name: peaks, **others})
    return aligned
