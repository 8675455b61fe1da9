"""One sample's files, read and checked, and the pairs that they give."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from epip.errors import EpipError
from epip.features.context import Context
from epip.features.paper import PaperFeatures
from epip.formats.source import Source
from epip.genome.reference import Reference
from epip.pairs import PAPER_MIN_DISTANCE, ListedPairs, NearbyPairs, PairSet
from epip.progress import Journal
from epip.samples import elements
from epip.samples.checks import Quality, check_assay
from epip.samples.sample import Sample
from epip.samples.tracks import Tracks, assemble_tracks, read_files
from epip.workflows.runs.inputs import Run
from epip.workflows.runs.workers import Workers


@dataclass(frozen=True)
class Evidence:
    sample: Sample
    tracks: Tracks
    reference: Reference
    journal: Journal
    quality: tuple[Quality, ...]
    workers: Workers

    @cached_property
    def context(self) -> Context:
        return Context.of(self.tracks, self.reference, self.workers.map)

    @cached_property
    def paper_features(self) -> PaperFeatures:
        return PaperFeatures.of(self.tracks, self.reference)

    def summary(self) -> dict[str, object]:
        """This sample's part of a provenance record."""
        return {"notes": self.journal.notes, "dropped": self.journal.dropped}


def load_evidence(run: Run, sample: Sample, *, quiet: bool = False) -> Evidence:
    journal = Journal(sample.name, quiet=quiet)
    files = read_files(sample, run.workers.map)

    def check(assay: str, source: Source) -> Quality:
        return check_assay(assay, source, files[source], run.reference, run.assembly_check)

    assays = [assay for assay in sample.assays for _ in sample.files[assay]]
    sources = [source for assay in sample.assays for source in sample.files[assay]]
    quality = tuple(run.workers.map(check, assays, sources))
    tracks = assemble_tracks(sample, files, journal)
    return Evidence(sample, tracks, run.reference, journal, quality, run.workers)


def candidate_enhancers(run: Run, evidence: Evidence) -> pl.DataFrame:
    """Those given with -e, else the sample's `enhancers` files, else its own peaks."""
    sample, journal = evidence.sample, evidence.journal
    if run.enhancers is not None:
        return elements.distinct_enhancers(run.enhancers, journal)
    if "enhancers" not in sample.files:
        return elements.own_enhancers(sample.name, evidence.tracks, journal)
    listed = elements.listed_regions(sample.files["enhancers"], run.reference)
    return elements.distinct_enhancers(listed, journal)


def candidate_pairs(run: Run, evidence: Evidence, method: str) -> PairSet:
    """Every enhancer and gene that is dropped on the way is counted in the sample's journal."""
    if run.pairs is not None:
        return ListedPairs.of(run.pairs.pairs, run.reference.genes)
    return nearby_pairs(run, *active_elements(run, evidence, method), method, evidence.journal)


def active_elements(run: Run, evidence: Evidence, method: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sample's enhancers and promoters. Only the paper's method narrows the enhancers."""
    sample, journal = evidence.sample, evidence.journal
    enhancers, promoters = candidate_enhancers(run, evidence), run.reference.promoters
    if run.activity_filter:
        if method == "paper":
            enhancers = elements.active_enhancers(
                enhancers, sample, evidence.tracks, run.reference, journal
            )
        promoters = elements.active_promoters(run.reference, sample, journal)
    return enhancers, promoters


def pairs_in_reach(
    run: Run, enhancers: pl.DataFrame, promoters: pl.DataFrame, method: str
) -> NearbyPairs:
    default = PAPER_MIN_DISTANCE if method == "paper" else 0
    distances = (default if run.min_distance is None else run.min_distance, run.max_distance)
    return NearbyPairs.of(enhancers, promoters, run.reference.promoters, distances)


def nearby_pairs(
    run: Run, enhancers: pl.DataFrame, promoters: pl.DataFrame, method: str, journal: Journal
) -> NearbyPairs:
    """The pairs in reach, with a count of the enhancers and genes that are in none."""
    pairs = pairs_in_reach(run, enhancers, promoters, method)
    span = f"{pairs.min_distance:,} to {pairs.max_distance:,} bp away"
    paired_enhancers, paired_promoters = pairs.paired()
    if paired_enhancers <= 0:
        raise EpipError(
            f"{journal.sample}: no enhancer has a gene {span}. "
            "Check that the files cover the same region, or raise -d."
        )
    journal.kept("enhancers", len(enhancers), paired_enhancers, f"with no gene {span}")
    journal.kept("genes", len(promoters), paired_promoters, f"with no enhancer {span}")
    return pairs
