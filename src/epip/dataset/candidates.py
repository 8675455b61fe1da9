"""The enhancers, promoters and pairs that a sample offers to a method."""

from dataclasses import dataclass

import polars as pl

from epip.dataset.dataset import Dataset
from epip.errors import EpipError
from epip.pairs import ListedPairs, NearbyPairs, PairSet
from epip.progress import Journal
from epip.samples import elements
from epip.samples.assays import ACCESSIBILITY, ACTIVITY
from epip.samples.loaded import LoadedSample


@dataclass(frozen=True)
class PairRule:
    """Which pairs a method takes."""

    min_distance: int = 0
    active_only: bool = False
    """Only enhancers and genes that the sample's files show to be active."""


def candidate_inputs(dataset: Dataset, rule: PairRule | None) -> set[str]:
    """The arguments and roles that decide the pairs. Without `rule`, no filter applies."""
    if dataset.pairs is not None:
        return set()
    used = {"max_distance", "min_distance", "gene_types"}
    if dataset.enhancers is None:
        used |= {"activity_filter", "enhancers", *ACTIVITY}
    if rule is None:
        return used
    if not dataset.inputs.activity_filter:
        return used | {"activity_filter"}
    used |= {"expression", "active_promoters"}
    return used | {"chromhmm", "H3K27ac"} if rule.active_only else used


def candidate_enhancers(dataset: Dataset, sample: LoadedSample) -> pl.DataFrame:
    """Those of the argument `enhancers`, else the sample's files of them, else its own peaks."""
    listed = sample.enhancers if dataset.enhancers is None else dataset.enhancers
    if listed is not None:
        return elements.distinct_enhancers(listed, sample.journal)
    peaks = elements.own_enhancers(sample)
    return elements.without_artefacts(peaks, sample) if sample.activity_filter else peaks


def candidate_chromosomes(dataset: Dataset, sample: LoadedSample) -> set[str]:
    """Those on which anything may be scored."""
    if dataset.pairs is not None:
        return set(dataset.pairs.pairs["chrom"].unique())
    listed = sample.enhancers if dataset.enhancers is None else dataset.enhancers
    assays = [assay for assay in ACCESSIBILITY if assay in sample.tracks] or ["H3K27ac"]
    own = [sample.tracks[assay] for assay in assays if assay in sample.tracks]
    return {c for table in (own if listed is None else [listed]) for c in table["chrom"].unique()}


def candidate_promoters(dataset: Dataset, journal: Journal) -> pl.DataFrame:
    """Those of the chosen types of gene."""
    promoters, chosen = dataset.reference.promoters, dataset.chosen_genes
    if chosen.all():
        return promoters
    return elements.narrowed(promoters, chosen, "genes", "of other types", journal)


def candidate_pairs(dataset: Dataset, sample: LoadedSample, rule: PairRule) -> PairSet:
    """Every enhancer and gene that is dropped on the way is counted in the sample's journal."""
    if dataset.pairs is not None:
        return ListedPairs.of(dataset.pairs.pairs, dataset.reference.promoters)
    return counted_pairs(dataset, *active_elements(dataset, sample, rule), rule, sample.journal)


def active_elements(
    dataset: Dataset, sample: LoadedSample, rule: PairRule
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sample's enhancers and promoters, after the filters."""
    enhancers = candidate_enhancers(dataset, sample)
    promoters = candidate_promoters(dataset, sample.journal)
    if not dataset.inputs.activity_filter:
        return enhancers, promoters
    if rule.active_only:
        enhancers = elements.active_enhancers(enhancers, sample)
    return enhancers, elements.active_promoters(promoters, sample, rule.active_only)


def pairs_in_reach(
    dataset: Dataset, enhancers: pl.DataFrame, promoters: pl.DataFrame, rule: PairRule
) -> NearbyPairs:
    least, most = dataset.inputs.min_distance, dataset.inputs.max_distance
    distances = (rule.min_distance if least is None else least, most)
    return NearbyPairs.of(enhancers, promoters, dataset.reference.promoters, distances)


def counted_pairs(
    dataset: Dataset,
    enhancers: pl.DataFrame,
    promoters: pl.DataFrame,
    rule: PairRule,
    journal: Journal,
) -> NearbyPairs:
    """The pairs in reach, with a count of the enhancers and genes that are in none."""
    pairs = pairs_in_reach(dataset, enhancers, promoters, rule)
    span = f"{pairs.min_distance:,} to {pairs.max_distance:,} bp away"
    paired_enhancers, paired_promoters = pairs.paired()
    if paired_enhancers <= 0:
        raise EpipError(
            f"{journal.sample}: no enhancer has a gene {span}. "
            "Check that the files cover the same region, or raise `max_distance`."
        )
    journal.kept("enhancers", len(enhancers), paired_enhancers, f"with no gene {span}")
    journal.kept("genes", len(promoters), paired_promoters, f"with no enhancer {span}")
    return pairs
