"""A file of variants against every sample: links, genes and enrichment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from epip.analysis.variants.enrichment import sample_enrichment, strongest_sites
from epip.analysis.variants.genes import (
    REFERENCES,
    candidate_genes,
    ranked_genes,
    shipped_weights,
    surroundings,
)
from epip.analysis.variants.links import VariantLinks
from epip.dataset.candidates import candidate_enhancers
from epip.dataset.dataset import Dataset
from epip.execution.workers import Workers
from epip.intervals.overlaps import PLACE
from epip.io.formats.variants import Variants
from epip.methods.model import Model
from epip.progress import Journal
from epip.samples.loaded import LoadedSample
from epip.samples.tracks import activity_peaks

_WITHOUT_PRIOR = 3.0
_VARIANTS_AT_ONCE, _FEWEST_AT_ONCE = 50_000, 10_000


@dataclass(frozen=True)
class Study:
    """Its tables are made a part at a time, so that memory does not follow their length."""

    variants: Variants
    samples: pl.DataFrame
    score: str
    _genes: pl.DataFrame
    _links: Sequence[VariantLinks]
    _workers: Workers

    def link_parts(self) -> Iterator[pl.DataFrame]:
        size = max(_VARIANTS_AT_ONCE // len(self._links), _FEWEST_AT_ONCE)
        return self._workers.map(self._link_part, self.variants.rows.iter_slices(size))

    def gene_parts(self) -> Iterator[pl.DataFrame]:
        """Whole sets, in the order of their first variants."""
        rows = self.variants.rows
        counts = rows["chrom"].is_not_null() & rows["set"].is_not_null() & ~rows["is_repeat"]
        members = rows.select("number", set=pl.col("set").hash()).filter(counts)
        order = members.select("number", first=pl.min("number").over("set")).sort("first", "number")
        firsts, numbers = order["first"].to_numpy(), order["number"]
        cuts = np.unique(np.searchsorted(firsts, firsts[::_VARIANTS_AT_ONCE])).tolist() or [0]
        parts = (rows[numbers[low:high]] for low, high in pairwise([*cuts, len(firsts)]))
        return self._workers.map(self._gene_part, parts)

    def links(self) -> pl.DataFrame:
        return pl.concat(self.link_parts())

    def genes(self) -> pl.DataFrame:
        return pl.concat(self.gene_parts())

    def candidates(self, placed: pl.DataFrame | None = None) -> pl.DataFrame:
        rows = self.variants.rows.drop_nulls("chrom") if placed is None else placed
        evidence = pl.concat(own.evidence(rows) for own in self._links)
        return candidate_genes(rows, self._genes, evidence)

    def _link_part(self, rows: pl.DataFrame) -> pl.DataFrame:
        found, placed = self.variants, rows.drop_nulls("chrom")
        about = rows.select("number", *["set"] * found.has_sets, *["pip"] * found.has_pips)
        table = (
            pl.concat(own.table(rows) for own in self._links)
            .sort("number", maintain_order=True)
            .join(surroundings(placed, self._genes), on="number", how="left", maintain_order="left")
            .join(about, on="number", maintain_order="left")
        )
        return _with_carried(table, found.carried)

    def _gene_part(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not self.variants.has_pips:
            rows = rows.with_columns(pip=1 / pl.len().over("set"))
        ranked = ranked_genes(self.candidates(rows), self.score, shipped_weights())
        return ranked if self.variants.has_pips else ranked.drop("pip", "linked_pip")


def study_variants(
    dataset: Dataset,
    model: Model,
    samples: Iterable[LoadedSample],
    found: Variants,
    keep_all: bool = False,
) -> Study:
    sites, links = {}, []
    for sample in samples:
        links.append(VariantLinks.of(dataset, model, sample, found.rows, keep_all))
        sites[sample.name] = strongest_sites(_peaks(dataset, sample))
    enrichment = sample_enrichment(found.rows.select(*PLACE, "pip").drop_nulls(), sites)
    return Study(
        found, enrichment, model.main_score(), _chosen_genes(dataset), links, dataset.workers
    )


def _chosen_genes(dataset: Dataset) -> pl.DataFrame:
    """With the prior `high`. A gene without one is taken as rather low, as most such genes are."""
    genes, priors = dataset.reference.genes, dataset.reference.at(REFERENCES).priors
    high = pl.lit(0.0) if priors is None else priors["high"].fill_null(_WITHOUT_PRIOR)
    return genes.with_columns(high=high).filter(dataset.chosen_genes)


def _peaks(dataset: Dataset, sample: LoadedSample) -> pl.DataFrame:
    """The sample's own, even where all samples share the enhancers."""
    if (peaks := activity_peaks(sample.tracks)) is not None:
        return peaks
    regions = candidate_enhancers(dataset, replace(sample, journal=Journal("", quiet=True)))
    return regions.with_columns(summit=pl.lit(None, pl.Int64), strength=1.0)


def _with_carried(table: pl.DataFrame, carried: pl.DataFrame) -> pl.DataFrame:
    """The user's columns follow ours. One that has a name of ours gains `_input`."""
    taken, columns = {*table.columns, *carried.columns}, []
    for column in carried:
        name = column.name
        while name in table.columns or (name != column.name and name in taken):
            name += "_input"
        columns.append(column.gather(table["number"]).alias(name))
    return table.drop("number").hstack(columns)
