"""Class links as shared by samples or specific to some."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from epip.analysis.comparable import (
    at_equal_depth,
    common_chromosomes,
    on_common_assays,
    shared_enhancers,
)
from epip.arrays import Floats
from epip.dataset.candidates import PairRule, candidate_promoters, counted_pairs
from epip.dataset.dataset import Dataset
from epip.errors import EpipError
from epip.io.output.links import public
from epip.methods.model import Model
from epip.methods.protocol import Scorer
from epip.methods.registry import method_named, scorer_for
from epip.pairs import NearbyPairs, Pairs
from epip.progress import Journal, tracked
from epip.samples.elements import narrowed
from epip.samples.loaded import LoadedSample

CLEARLY_ABSENT = 0.5
"""A link is absent from a sample whose score is under this share of the calling threshold."""


@dataclass(frozen=True)
class Comparison:
    links: pl.DataFrame
    genes: pl.DataFrame
    score: str
    threshold: float
    samples: tuple[str, ...]
    journal: Journal


def compare_samples(
    dataset: Dataset, model: Model, samples: Sequence[LoadedSample], by: str | None = None
) -> Comparison:
    if len(samples) < 2:
        raise EpipError(
            "There is one sample, and a comparison needs two or more. List them in a sheet "
            "(`samples`) headed sample, assay, path. "
            "With `tracks`, `cells` only names the one sample."
        )
    score = model.main_score(by)
    model, journal = replace(model, targets={score: model.targets[score]}), Journal("comparison")
    names = tuple(sample.name for sample in samples)
    alike = on_common_assays(samples, journal)
    scorers = [scorer_for(model, sample) for sample in alike]
    matched = [scorer_for(model, sample) for sample in at_equal_depth(alike)]
    scorers[0].announce()
    threshold = scorers[0].thresholds()[score]

    def scores(group: Sequence[Scorer], pairs: Pairs) -> Floats:
        return np.array([scorer(pairs).scores[score] for scorer in group])

    def classify(pairs: Pairs) -> pl.DataFrame:
        found = [scorer(pairs) for scorer in scorers]
        full = np.array([each.scores[score] for each in found])
        keep = np.flatnonzero(np.any([each.called for each in found], axis=0))
        return _classified(
            pairs[keep], names, score, full[:, keep], scores(matched, pairs[keep]), threshold
        )

    rule = method_named(model.method).pair_rule
    pairs = _shared_pairs(dataset, samples, common_chromosomes(alike), rule, journal)
    links = pl.concat(
        tracked(dataset.workers.map(classify, pairs.blocks()), "comparing", pairs.block_count)
    )
    specific = (links["status"] == "specific").sum()
    journal.note(
        f"{len(links):,} links are called by {score} in some sample; {specific:,} are specific"
    )
    hidden = pl.selectors.matches(r"^_(gained|lost)_\d+$")
    return Comparison(
        public(links.drop(hidden)),
        _per_gene(links, names, score, threshold),
        score,
        threshold,
        names,
        journal,
    )


def _shared_pairs(
    dataset: Dataset,
    samples: Sequence[LoadedSample],
    chromosomes: set[str],
    rule: PairRule,
    journal: Journal,
) -> NearbyPairs:
    enhancers = shared_enhancers(dataset, samples, journal)
    if not (covered := enhancers["chrom"].is_in(chromosomes)).all():
        enhancers = narrowed(
            enhancers,
            covered,
            "enhancers",
            "on a chromosome that some file leaves out",
            journal,
        )
    return counted_pairs(dataset, enhancers, candidate_promoters(dataset, journal), rule, journal)


def _classified(
    pairs: Pairs, names: Sequence[str], score: str, full: Floats, matched: Floats, threshold: float
) -> pl.DataFrame:
    """A difference counts only if it holds with all peaks and also at equal depth."""
    floor = CLEARLY_ABSENT * threshold
    present, absent = (full >= threshold) & (matched >= floor), (full < floor) & (matched < floor)
    specific = (present & (matched - matched.min(axis=0) >= threshold - floor)).any(
        axis=0
    ) & absent.any(axis=0)
    flags = {"gained": present & specific, "lost": absent & specific}
    table = (
        pairs.table("")
        .drop("sample")
        .with_columns(
            *(pl.Series(f"{score}_{name}", row) for name, row in zip(names, full, strict=True)),
            difference=full[0] - full[1]
            if len(names) == 2
            else full.max(axis=0) - full.min(axis=0),
            status=pl.Series(["shared", "specific"]).gather(specific.astype(np.int64)),
            **{
                f"_{change}_{i}": row
                for change, rows in flags.items()
                for i, row in enumerate(rows)
            },
        )
    )

    def listed(change: str) -> pl.Expr:
        chosen = (pl.when(f"_{change}_{i}").then(pl.lit(name)) for i, name in enumerate(names))
        return pl.concat_str(chosen, separator=",", ignore_nulls=True).replace("", None)

    return table.with_columns(
        specific_to=listed("gained"), absent_from=listed("lost"), gene_type=pairs.gene_types
    )


def _per_gene(
    links: pl.DataFrame, names: Sequence[str], score: str, threshold: float
) -> pl.DataFrame:
    """A row for each gene and sample, the genes that change most first."""
    gene = ("chrom", "gene", "gene_id")
    rows = pl.concat(
        links.group_by(gene, maintain_order=True).agg(
            sample=pl.lit(name),
            links=(pl.nth(links.columns.index(f"{score}_{name}")) >= threshold).sum(),
            gained=pl.col(f"_gained_{i}").sum(),
            lost=pl.col(f"_lost_{i}").sum(),
        )
        for i, name in enumerate(names)
    ).with_columns(net=pl.col("gained").cast(pl.Int64) - pl.col("lost"))
    return rows.sort(-pl.col("net").abs().max().over(gene), *gene, maintain_order=True)
