"""`epip variants`."""

from typing import Any

import numpy as np
import polars as pl

from epip.formats.links import Format
from epip.formats.source import Input, Source
from epip.formats.variants import read_variants
from epip.intervals.overlaps import Intervals, shared_chromosomes
from epip.model.ensemble import Model
from epip.pairs import Pairs
from epip.progress import tracked
from epip.samples.checks import check_regions
from epip.workflows.prediction.scoring import links_table, main_score, scorer_for
from epip.workflows.runs.evidence import Evidence, active_elements, load_evidence, pairs_in_reach
from epip.workflows.runs.inputs import Inputs, Run, resolve
from epip.workflows.runs.models import ModelChoice, open_model
from epip.workflows.runs.results import Destination, Output

_ENHANCER = ("chrom", "start", "end")


def variants(
    variants: Input,
    *,
    model: ModelChoice = None,
    all_pairs: bool = False,
    output: Output = None,
    **inputs: Any,
) -> pl.DataFrame:
    """For each variant and sample, the enhancers that it lies in and their genes, ranked.

    A variant gets its called links and, called or not, its best one; with `all_pairs`, every gene
    in reach. One that hits nothing gets a row that says so.
    """
    opened, source = open_model(model), Source.of(variants)
    run = resolve(Inputs(**inputs), takes_pairs=False).also_reading("variants", source)
    destination = Destination.of(output, run, opened.files)
    Format.choose(destination.path)
    listed = read_variants(source).with_row_index("number")
    if "chr23" not in run.reference.promoters_by_chromosome:  # PLINK's name for human chrX.
        listed = listed.with_columns(pl.col("chrom").replace("chr23", "chrX"))
    check_regions(source, listed.drop_nulls("chrom"), run.reference)
    tables, summaries = [], {}
    for sample in tracked(run.samples, "samples", len(run.samples)):
        evidence = load_evidence(run, sample)
        tables.append(_variant_links(run, opened.model, evidence, listed, all_pairs))
        summaries[sample.name] = evidence.summary()
    provenance = run.provenance("variants", {"all": all_pairs}, opened.checksum)
    table = pl.concat(tables).sort("number", maintain_order=True).drop("number")
    return destination.deliver(table, lambda: {**provenance.record(), "samples": summaries})


def _variant_links(
    run: Run, model: Model, evidence: Evidence, listed: pl.DataFrame, keep_all: bool
) -> pl.DataFrame:
    name, score = evidence.sample.name, main_score(model)
    enhancers, promoters = active_elements(run, evidence, model.method)
    hits = _hits(listed.drop_nulls("chrom"), enhancers)
    scorer = scorer_for(model, evidence)
    scorer.announce()
    is_called = pl.any_horizontal(f"{target}_call" for target in model.targets)

    def links(pairs: Pairs) -> pl.DataFrame:
        table = links_table(scorer, pairs, name).with_columns(
            rank=pl.col(score).rank("ordinal", descending=True).over(_ENHANCER)
        )
        return table if keep_all else table.filter(is_called | (pl.col("rank") == 1))

    pairs = pairs_in_reach(
        run, hits.select(_ENHANCER).unique().sort(_ENHANCER), promoters, model.method
    )
    found = hits.join(
        pl.concat([links(Pairs.none()), *run.workers.map(links, pairs.blocks())]),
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
    evidence.journal.note(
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
