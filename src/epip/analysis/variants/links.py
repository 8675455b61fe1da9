"""The enhancers that variants lie in, and their genes, in one sample."""

from dataclasses import dataclass

import polars as pl

from epip.dataset.candidates import active_elements, pairs_in_reach
from epip.dataset.dataset import Dataset
from epip.intervals.overlaps import PLACE, nearest_rows, overlapping_rows
from epip.methods.links import links_table
from epip.methods.model import Model
from epip.methods.registry import method_named, scorer_for
from epip.pairs import Pairs
from epip.samples.loaded import LoadedSample

# Callers report as little as 150 bp of a site whose factors bind over several times that.
_MOST_SLACK = 250
_WHOLE_SITE = 1_000
_LEAST_SCORE = 0.01


@dataclass(frozen=True)
class VariantLinks:
    """One sample's scores for the enhancers that any variant hits."""

    name: str
    score: str
    enhancers: pl.DataFrame
    shown: pl.DataFrame
    hopeful: pl.DataFrame
    """`chrom start end gene_id score call sample`, for every link that is not hopeless."""

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        model: Model,
        sample: LoadedSample,
        listed: pl.DataFrame,
        keep_all: bool,
    ) -> "VariantLinks":
        """`listed` has `number variant chrom start end`."""
        name, score, rule = sample.name, model.main_score(), method_named(model.method).pair_rule
        enhancers, promoters = active_elements(dataset, sample, rule)
        hits = _hits(listed.select("number", *PLACE).drop_nulls(), enhancers)
        scorer = scorer_for(model, sample)
        scorer.announce(set(hits["chrom"].unique()))
        calls = pl.any_horizontal(f"{target}_call" for target in model.targets)
        is_shown = calls | (pl.col("rank") == 1) | keep_all
        is_hopeful = pl.col(score) >= _LEAST_SCORE

        def links(pairs: Pairs) -> pl.DataFrame:
            rank = pl.col(score).rank("ordinal", descending=True).over(PLACE)
            table = links_table(scorer, pairs, name).with_columns(rank=rank)
            return table.filter(is_shown | is_hopeful)

        pairs = pairs_in_reach(dataset, hits.select(PLACE).unique().sort(PLACE), promoters, rule)
        scored = pl.concat([links(Pairs.none()), *dataset.workers.map(links, pairs.blocks())])
        count = hits["number"].n_unique()
        sample.journal.note(
            f"{count:,} of {len(listed):,} variants lie in or just beside an enhancer"
        )
        hopeful = scored.filter(is_hopeful).select(
            *PLACE, "gene_id", "sample", score=score, call=f"{score}_call"
        )
        return cls(name, score, enhancers, scored.filter(is_shown), hopeful)

    def table(self, listed: pl.DataFrame) -> pl.DataFrame:
        """The result's rows for these variants, with each one's `number`."""
        placed, score = listed.drop_nulls("chrom"), self.score
        found = _hits(placed, self.enhancers).join(self.shown, on=PLACE, how="left").drop("chrom")
        status = (
            pl.when(pl.col("chrom").is_null()).then(pl.lit("no position"))
            .when(pl.col("nearest_enhancer").is_null())
            .then(pl.lit("no enhancer on this chromosome"))
            .when(pl.col("start").is_null()).then(pl.lit("in no enhancer"))
            .when(pl.col(score).is_null()).then(pl.lit("no gene in reach"))
            .when(f"{score}_call").then(pl.lit("linked"))
            .otherwise(pl.lit("not called"))
        )  # fmt: skip
        places = listed.select("number", "variant", "chrom", position=pl.col("start") + 1)
        table = (
            places.join(found, on="number", how="left")
            .join(_nearest_enhancers(placed, self.enhancers), on="number", how="left")
            .with_columns(sample=pl.lit(self.name), status=status)
            .sort("number", -pl.col(score), "start", "end", "tss", "gene_id", nulls_last=True)
        )
        first = [*places.columns, "sample", "status", "rank"]
        return table.select(*first, pl.exclude(first))

    def evidence(self, placed: pl.DataFrame) -> pl.DataFrame:
        """`number gene_id sample score call`."""
        return _hits(placed, self.enhancers).join(self.hopeful, on=PLACE).drop(PLACE)


def _hits(placed: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    """`chrom start end number`: the enhancers that each variant is in or, failing any, beside."""
    slack = ((_WHOLE_SITE - pl.col("end") + pl.col("start")) // 2).clip(0, _MOST_SLACK)
    widened = enhancers.with_columns(pl.col("start") - slack, pl.col("end") + slack)
    variant, enhancer = overlapping_rows(placed, widened)
    own, hits = placed.select("number", "start", "end")[variant], enhancers.select(PLACE)[enhancer]
    gap = pl.max_horizontal(hits["start"] - own["end"], own["start"] - hits["end"], -1)
    hits = hits.with_columns(own["number"], gap=gap)
    return hits.filter(pl.col("gap") == pl.min("gap").over("number")).drop("gap")


def _nearest_enhancers(placed: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    found = nearest_rows(placed, enhancers, (enhancers["start"] + enhancers["end"]) // 2)
    name = pl.format("{}:{}-{}", "chrom", pl.col("start") + 1, "end")
    return enhancers.select(pl.col(PLACE).gather(found["row"])).select(
        placed["number"], nearest_enhancer=name, enhancer_distance=found["distance"]
    )
