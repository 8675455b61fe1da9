"""Carry each enhancer's change along its links to the genes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from epip.analysis.comparing.comparable import common_chromosomes, shared_enhancers
from epip.analysis.comparing.conditions import Condition
from epip.analysis.comparing.experiment import Experiment
from epip.analysis.comparing.genes import expression_change, gene_changes
from epip.analysis.comparing.supplied import Supplied, spearman
from epip.analysis.comparing.tables import ScoredLinks, gene_table, link_table, with_user_columns
from epip.analysis.comparing.thresholds import USUAL, Thresholds
from epip.arrays import Bools
from epip.dataset.candidates import candidate_promoters, counted_pairs
from epip.dataset.dataset import Dataset
from epip.errors import EpipError
from epip.intervals.overlaps import PLACE, overlaps_any
from epip.methods.model import Model
from epip.methods.protocol import Scorer
from epip.methods.registry import method_named, scorer_for
from epip.pairs import Pairs
from epip.plotting.comparison import ComparisonPicture
from epip.progress import Journal, tracked
from epip.samples.assays import ACCESSIBILITY
from epip.samples.elements import cut_wide, narrowed
from epip.samples.tracks import accessibility

# As a share of the threshold: weaker links add nothing to speak of to a gene's input.
_LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Comparison:
    links: pl.DataFrame
    genes: pl.DataFrame
    score: str
    experiment: Experiment
    called: Bools
    """For each link, by condition."""
    specific: Bools
    scorers: Sequence[Scorer]
    enhancers: pl.DataFrame

    def picture(self) -> ComparisonPicture:
        found, design = self.experiment, self.experiment.assays[0].design
        return ComparisonPicture(
            found.names, self.links, self.genes, design.names, design.condition, found.similarity()
        )


def compare_samples(
    dataset: Dataset,
    model: Model,
    conditions: Sequence[Condition],
    by: str | None = None,
    supplied: Supplied | None = None,
    thresholds: Thresholds = USUAL,
) -> Comparison:
    score, journal, supplied = model.main_score(by), Journal("comparison"), supplied or Supplied()
    experiment = Experiment.of(conditions, journal, thresholds)
    names, genes = experiment.names, dataset.reference.genes
    supplied.check(names)
    enhancers = _enhancers(dataset, experiment)
    for test in experiment.tests if supplied.peaks is None else ():
        journal.note(test)
    changes = supplied.enhancer_changes(enhancers, experiment)
    model = model.only(score)
    scorers = [scorer_for(model, sample) for sample in experiment.alike]
    scorers[0].announce(set(enhancers["chrom"].unique()))
    scored, weights = _scored(dataset, model, scorers, enhancers, journal)
    links, gained, lost = link_table(scored, changes, names, score)
    counts = (
        f"{(links['status'] == s).sum():,} {s}" for s in ("specific", "shared", "undetermined")
    )
    journal.note(f"{len(links):,} links are called by {score} somewhere: {', '.join(counts)}")

    inputs = gene_changes(experiment.assays, enhancers, weights, len(genes))
    rna = supplied.rna_change(genes, inputs.change, experiment)
    rna = expression_change(experiment.pooled) if rna is None else rna
    for column, name in enumerate(
        names[: 1 if len(names) == 2 else None] if rna is not None else ()
    ):
        assert rna is not None
        correlation, count = spearman(inputs.change[:, column], rna[:, column])
        journal.note(
            f"change in {name} follows RNA with Spearman {correlation:.2f} ({count:,} genes)"
        )
    flags = {"links": scored.called, "gained": gained, "lost": lost}
    return Comparison(
        with_user_columns(links, dataset.enhancer_columns()),
        gene_table(
            genes, names, inputs, rna, scored.rows["gene_row"].to_numpy(), flags, thresholds.fdr
        ),
        score,
        experiment,
        scored.called,
        gained,
        scorers,
        enhancers,
    )


def _enhancers(dataset: Dataset, experiment: Experiment) -> pl.DataFrame:
    enhancers = shared_enhancers(dataset, experiment.pooled, experiment.journal)
    sites, first = experiment.assays[0], experiment.pooled[0]
    are_own = dataset.enhancers is None and first.enhancers is None
    if (
        are_own
        and sites.are_rows
        and (sites.assay in ACCESSIBILITY or accessibility(first.tracks) is None)
    ):
        # Rows that overlap each have a test of their own, and stay as the user knows them.
        enhancers = cut_wide(sites.places.filter(overlaps_any(sites.places, enhancers)))
    if (covered := enhancers["chrom"].is_in(common_chromosomes(experiment.alike))).all():
        return enhancers
    reason = "on a chromosome that some file leaves out"
    return narrowed(enhancers, covered, "enhancers", reason, experiment.journal)


def _scored(
    dataset: Dataset,
    model: Model,
    scorers: Sequence[Scorer],
    enhancers: pl.DataFrame,
    journal: Journal,
) -> tuple[ScoredLinks, pl.DataFrame]:
    """The links that any condition calls, and the weights that `gene_changes` takes."""
    score = model.main_score()
    if (threshold := scorers[0].thresholds()[score]) >= 1:
        raise EpipError(f"{score} makes no call from these inputs, so it has no links to compare.")

    def of_block(pairs: Pairs) -> tuple[ScoredLinks, pl.DataFrame]:
        found = [scorer(pairs) for scorer in scorers]
        scores = np.column_stack([each.scores[score] for each in found])
        called = np.column_stack([each.called for each in found])
        weight, rows = scores.mean(axis=1), np.flatnonzero(called.any(axis=1))
        weighty = called.any(axis=1) | (weight >= _LEAST_WEIGHT * threshold)
        links = pairs[rows]
        table = links.table("").with_columns(links.gene_types, links.rows()["gene_row"])
        weights = (
            pairs[weighty].rows().select(*PLACE, "gene_row", "distance", score=weight[weighty])
        )
        return ScoredLinks(table, scores[rows], called[rows]), weights

    def of_hopeful(pairs: Pairs) -> list[tuple[ScoredLinks, pl.DataFrame]]:
        hopeful = np.zeros(len(pairs), bool)
        for scorer in scorers:
            rest = np.flatnonzero(~hopeful)
            hopeful[rest] = scorer.hopeful(pairs.only(rest), -np.log(_LEAST_WEIGHT))
        return list(map(of_block, pairs.blocks_of(hopeful)))

    def numbered(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
        places = enhancers.with_row_index("enhancer")
        return pl.concat(tables).join(places, on=PLACE, maintain_order="left")

    rule = method_named(model.method).pair_rule
    pairs = counted_pairs(dataset, enhancers, candidate_promoters(dataset, journal), rule, journal)
    pairs = pairs.for_gating()
    done = tracked(dataset.workers.map(of_hopeful, pairs.blocks()), "comparing", pairs.block_count)
    links, weights = zip(*chain.from_iterable(done), strict=True)
    scored = ScoredLinks(
        numbered([part.rows for part in links]),
        np.concatenate([part.scores for part in links]),
        np.concatenate([part.called for part in links]),
    )
    return scored, numbered(weights).drop(PLACE)
