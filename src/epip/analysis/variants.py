"""The enhancers that variants lie in, and their genes."""

import numpy as np
import polars as pl

from epip.dataset.candidates import active_elements, pairs_in_reach
from epip.dataset.dataset import Dataset
from epip.intervals.overlaps import Intervals, shared_chromosomes
from epip.methods.links import links_table
from epip.methods.model import Model
from epip.methods.registry import method_named, scorer_for
from epip.pairs import Pairs
from epip.samples.loaded import LoadedSample

_ENHANCER = ("chrom", "start", "end")


def variant_links(
    dataset: Dataset, model: Model, sample: LoadedSample, listed: pl.DataFrame, keep_all: bool
) -> pl.DataFrame:
    name, score = sample.name, model.main_score()
    rule = method_named(model.method).pair_rule
    enhancers, promoters = active_elements(dataset, sample, rule)
    hits = _hits(listed.drop_nulls("chrom"), enhancers)
    scorer = scorer_for(model, sample)
    scorer.announce()
    is_called = pl.any_horizontal(f"{target}_call" for target in model.targets)

    def links(pairs: Pairs) -> pl.DataFrame:
        table = links_table(scorer, pairs, name).with_columns(
            rank=pl.col(score).rank("ordinal", descending=True).over(_ENHANCER)
        )
        return table if keep_all else table.filter(is_called | (pl.col("rank") == 1))

    pairs = pairs_in_reach(
        dataset, hits.select(_ENHANCER).unique().sort(_ENHANCER), promoters, rule
    )
    found = hits.join(
        pl.concat([links(Pairs.none()), *dataset.workers.map(links, pairs.blocks())]),
        on=_ENHANCER,
        how="left",
    )
    places = listed.select("number", "variant", "chrom", position=pl.col("start") + 1)
    status = (
        pl.when(pl.col("chrom").is_null()).then(pl.lit("no position"))
        .when(~pl.col("chrom").is_in(enhancers["chrom"].unique().implode()))
        .then(pl.lit("no enhancer on this chromosome"))
        .when(pl.col("start").is_null()).then(pl.lit("in no enhancer"))
        .when(pl.col(score).is_null()).then(pl.lit("no gene in reach"))
        .when(is_called).then(pl.lit("linked"))
        .otherwise(pl.lit("not called"))
    )  # fmt: skip
    table = places.join(found.drop("chrom"), on="number", how="left").with_columns(
        sample=pl.lit(name), status=status
    )
    sample.journal.note(
        f"{hits['number'].n_unique():,} of {len(listed):,} variants lie in an enhancer"
    )
    first = [*places.columns, "sample", "status", "rank"]
    ranked = table.sort("number", -pl.col(score), "start", "end", "tss", "gene_id", nulls_last=True)
    return ranked.select(*first, pl.exclude(first))


def _hits(listed: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    """`chrom start end number`: each enhancer with each variant in it."""
    parts = [enhancers.clear().with_columns(number=np.zeros(0, np.uint32))]
    for _, rows, spans in shared_chromosomes(listed, enhancers):
        variant, enhancer = Intervals.of(spans).join(Intervals.of(rows))
        parts.append(spans[enhancer].with_columns(rows["number"][variant]))
    return pl.concat(parts)
