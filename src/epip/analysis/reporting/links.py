"""Every called link, one row a link: those of `compare` or, with nothing to compare, `predict`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from epip.analysis.comparing.comparable import common_assays
from epip.analysis.comparing.comparison import Comparison, compare_samples
from epip.analysis.comparing.conditions import Condition
from epip.arrays import Bools
from epip.dataset.candidates import active_elements, counted_pairs
from epip.dataset.dataset import Dataset
from epip.intervals.overlaps import PLACE
from epip.io.output.links import public
from epip.methods.links import called_links
from epip.methods.model import Model
from epip.methods.protocol import Scorer
from epip.methods.registry import method_named, scorer_for
from epip.progress import Journal, tracked
from epip.samples.loaded import LoadedSample

_LINK = (*PLACE, "class", "gene", "gene_id", "tss", "strand", "distance", "gene_type")


@dataclass(frozen=True)
class PageLinks:
    table: pl.DataFrame
    score: str
    samples: Sequence[LoadedSample]
    """Each condition, pooled."""
    columns: Sequence[str]
    """That of each one's score."""
    called: Bools
    """By that score, with a column for each sample."""
    specific: Bools
    scorers: Sequence[Scorer]
    enhancers: pl.DataFrame
    comparison: Comparison | None = None

    def of_sample(self, at: int) -> pl.DataFrame:
        """Its called links, with the columns of `predict` that the page has."""
        own = self.table.filter(self.called[:, at])
        if len(self.samples) == 1:
            return own.insert_column(len(_LINK) - 1, pl.lit(self.samples[0].name).alias("sample"))
        return own.select(
            *_LINK[:-1],
            pl.lit(self.samples[at].name).alias("sample"),
            own[self.columns[at]].alias(self.score),
            pl.lit(True).alias(f"{self.score}_call"),
        )


def page_links(
    dataset: Dataset, model: Model, conditions: Sequence[Condition], score: str, journal: Journal
) -> PageLinks:
    pooled = [condition.pooled for condition in conditions]
    columns = [f"{score}_{sample.name}" for sample in pooled]
    if len(pooled) > 1 and common_assays(pooled):
        found = compare_samples(dataset, model, conditions, score)
        flags = (found.called, found.specific)
        return PageLinks(
            found.links, score, pooled, columns, *flags, found.scorers, found.enhancers, found
        )
    if len(pooled) > 1:
        journal.warn("the samples have no assay in common, so they are not compared")
        model = model.only(score)
    scorers = [scorer_for(model, sample) for sample in pooled]
    tables, enhancers = zip(*map(partial(_predicted, dataset, model), pooled, scorers), strict=True)
    if len(pooled) == 1:
        table, columns = tables[0].drop("sample"), [score]
        called = table[f"{score}_call"].to_numpy()[:, None]
    else:
        own = (t.select(*_LINK, t[score].alias(c)) for t, c in zip(tables, columns, strict=True))
        stacked = pl.concat(own, how="diagonal")
        table = stacked.group_by(_LINK, maintain_order=True).max()
        called = np.column_stack([table[column].is_not_null() for column in columns])
    return PageLinks(
        table, score, pooled, columns, called, np.zeros_like(called), scorers, pl.concat(enhancers)
    )


def _predicted(
    dataset: Dataset, model: Model, sample: LoadedSample, scorer: Scorer
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sample's links and its enhancers."""
    rule = method_named(model.method).pair_rule
    enhancers, promoters = active_elements(dataset, sample, rule)
    pairs = counted_pairs(dataset, enhancers, promoters, rule, sample.journal).for_gating()
    scorer.announce(set(enhancers["chrom"].unique()))
    links = partial(called_links, scorer, sample=sample.name)
    blocks = tracked(dataset.workers.map(links, pairs.blocks()), sample.name, pairs.block_count)
    return public(pl.concat(blocks)), enhancers.select(PLACE)
