"""A file of variants against every sample: links, genes and enrichment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import polars as pl

from epip.analysis.variants.enrichment import sample_enrichment, strongest_sites
from epip.analysis.variants.genes import (
    candidate_genes,
    ranked_genes,
    shipped_weights,
    surroundings,
)
from epip.analysis.variants.links import variant_links
from epip.dataset.candidates import candidate_enhancers
from epip.dataset.dataset import Dataset
from epip.io.formats.variants import Variants, read_variants
from epip.io.source import Source
from epip.methods.model import Model
from epip.progress import Journal
from epip.samples.checks import check_regions, check_stated_genome
from epip.samples.loaded import LoadedSample
from epip.samples.tracks import accessibility

_WITHOUT_PRIOR = 3.0
_VARIANTS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Study:
    variants: Variants
    links: pl.DataFrame
    samples: pl.DataFrame
    score: str
    _genes: pl.DataFrame
    _evidence: pl.DataFrame

    def candidates(self, placed: pl.DataFrame | None = None) -> pl.DataFrame:
        rows = _placed(self.variants) if placed is None else placed
        return candidate_genes(rows, self._genes, self._evidence)

    def genes(self, weights: Mapping[str, float] | None = None) -> pl.DataFrame:
        """Sets are taken some at a time, as each variant has ten or so candidates."""
        rows = _placed(self.variants).drop_nulls("set")
        if not self.variants.has_pips:
            rows = rows.with_columns(pip=1 / pl.len().over("set"))
        parts = rows.with_columns(part=pl.min("number").over("set") // _VARIANTS_AT_ONCE)
        ranked = pl.concat(
            ranked_genes(self.candidates(part), self.score, weights or shipped_weights())
            for part in parts.partition_by("part") or [rows]
        )
        return ranked if self.variants.has_pips else ranked.drop("pip", "linked_pip")


def checked_variants(source: Source, dataset: Dataset, journal: Journal) -> Variants:
    found, reference = read_variants(source), dataset.reference
    journal.read(source)
    check_stated_genome(source, found.assembly, found.sizes, reference)
    rows = found.rows
    if "chr23" not in reference.promoters_by_chromosome:  # PLINK's name for human chrX.
        rows = rows.with_columns(pl.col("chrom").replace("chr23", "chrX"))
    if rows["chrom"].count():
        check_regions(source, rows.drop_nulls("chrom"), reference)
    return replace(found, rows=rows.with_row_index("number"))


def study_variants(
    dataset: Dataset,
    model: Model,
    samples: Iterable[LoadedSample],
    found: Variants,
    keep_all: bool = False,
) -> Study:
    genes, placed, sites, links = _chosen_genes(dataset), _placed(found), {}, []
    for sample in samples:
        links.append(variant_links(dataset, model, sample, found.rows, keep_all))
        sites[sample.name] = strongest_sites(_peaks(dataset, sample))
    about = found.rows.select("number", *["set"] * found.has_sets, *["pip"] * found.has_pips)
    table = (
        pl.concat(own.table for own in links)
        .sort("number", maintain_order=True)
        .join(surroundings(placed, genes), on="number", how="left", maintain_order="left")
        .join(about, on="number", maintain_order="left")
    )
    return Study(
        found,
        _with_carried(table, found.carried),
        sample_enrichment(placed, sites),
        model.main_score(),
        genes,
        pl.concat(own.evidence for own in links),
    )


def _chosen_genes(dataset: Dataset) -> pl.DataFrame:
    """With the prior `high`. A gene without one is taken as rather low, as most such genes are."""
    genes, priors = dataset.reference.genes, dataset.reference.priors
    high = pl.lit(0.0) if priors is None else priors["high"].fill_null(_WITHOUT_PRIOR)
    return genes.with_columns(high=high).filter(dataset.chosen_genes)


def _placed(found: Variants) -> pl.DataFrame:
    return found.rows.drop_nulls("chrom")


def _peaks(dataset: Dataset, sample: LoadedSample) -> pl.DataFrame:
    """The sample's own, even where all samples share the enhancers."""
    peaks = accessibility(sample.tracks)
    peaks = sample.tracks.get("H3K27ac") if peaks is None else peaks
    if peaks is not None:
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
