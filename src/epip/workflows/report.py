"""`epip report`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from epip.arrays import Ints
from epip.model.ensemble import Model
from epip.pairs import Pairs
from epip.progress import log, tracked
from epip.report.distributions import (
    DISTANCE_EDGES,
    SCORE_EDGES,
    Histograms,
    comparison_figure,
    distribution_figure,
)
from epip.report.figures import data_url
from epip.report.locus import locus_figure
from epip.report.page import render_page
from epip.workflows.prediction.comparable import common_assays
from epip.workflows.prediction.comparison import Comparison, compare_samples
from epip.workflows.prediction.loci import MAX_SAMPLES, Plotter, check_locus
from epip.workflows.prediction.scoring import BoostedScorer, links_table, main_score, scorer_for
from epip.workflows.runs.evidence import Evidence, candidate_pairs, load_evidence
from epip.workflows.runs.inputs import Inputs, Run, resolve
from epip.workflows.runs.models import ModelChoice, open_model
from epip.workflows.runs.results import Destination

_TOP_LINKS = 3_000
_TOP_GENE_ROWS = 1_000
_DEFAULT_LOCI = 3


@dataclass(frozen=True)
class _Survey:
    """What the page says about one sample."""

    facts: dict[str, Any]
    histograms: dict[str, Histograms]
    top: pl.DataFrame


def report(
    *,
    output: "str | os.PathLike[str]",
    loci: str | Sequence[str] = (),
    title: str = "epip report",
    model: ModelChoice = None,
    **inputs: Any,
) -> pl.DataFrame:
    """Write one self-contained HTML page about the samples, and return its top links.

    `loci` are the genes or regions to draw; by default, the genes that stand out most.
    """
    opened, run = open_model(model), resolve(Inputs(**inputs), takes_pairs=False)
    destination = Destination.of(output, run, opened.files)
    loci = [loci] if isinstance(loci, str) else list(loci)
    for locus in loci:
        check_locus(run, locus)
    evidences = [load_evidence(run, sample) for sample in run.samples]
    score = main_score(opened.model)
    surveys = [_survey(run, opened.model, evidence) for evidence in evidences]
    top = pl.concat(survey.top for survey in surveys).sort(
        score, descending=True, maintain_order=True
    )
    comparison = None
    if len(evidences) > 1 and common_assays(evidences):
        comparison = compare_samples(run, opened.model, evidences)
    elif len(evidences) > 1:
        log.warning("the samples have no assay in common, so the report does not compare them")
    plotter = Plotter(run, opened.model, evidences[:MAX_SAMPLES])
    record = run.provenance("report", {"loci": loci, "title": title}, opened.checksum).record()
    record["samples"] = {evidence.sample.name: evidence.summary() for evidence in evidences}
    scores = sorted(opened.model.targets, reverse=True)
    page = render_page(
        title=title,
        model_name=str(opened.source or "a model in memory"),
        record=record,
        samples=[survey.facts for survey in surveys],
        scores=scores,
        links=top.to_dicts(),
        distributions=data_url(
            distribution_figure(
                {name: {s.facts["name"]: s.histograms[name] for s in surveys} for name in scores}
            )
        ),
        comparison=comparison and _comparison_section(comparison),
        loci=[
            {"name": locus, "picture": data_url(locus_figure(plotter.locus(locus)[0]))}
            for locus in loci or _notable_genes(top, comparison)
        ],
    )
    with destination.open(lambda: record) as stream:
        stream.write(page.encode())
    return top


def _survey(run: Run, model: Model, evidence: Evidence) -> _Survey:
    name, score, targets = (
        evidence.sample.name,
        main_score(model),
        sorted(model.targets, reverse=True),
    )
    pairs, scorer = candidate_pairs(run, evidence, model.method), scorer_for(model, evidence)
    scorer.announce()
    most = max(_TOP_LINKS // len(run.samples), 10)

    def best(links: pl.DataFrame) -> pl.DataFrame:
        return links.sort(score, descending=True, maintain_order=True).head(most)

    def tally(block: Pairs) -> tuple[Ints, pl.DataFrame]:
        links = links_table(scorer, block, name).drop("_name")
        distance = np.clip(block.distance, DISTANCE_EDGES[0], DISTANCE_EDGES[-1])
        counts = [
            (
                np.histogram(links[t], SCORE_EDGES)[0],
                np.histogram(distance[links[f"{t}_call"].to_numpy()], DISTANCE_EDGES)[0],
            )
            for t in targets
        ]
        return np.array(counts), best(
            links.filter(f"{score}_call", pl.col("class") != "self-promoter")
        )

    counts, top = tally(Pairs.none())
    for more, links in tracked(run.workers.map(tally, pairs.blocks()), name, pairs.block_count):
        counts, top = counts + more, best(pl.concat([top, links]))
    histograms = {
        t: Histograms(counts[i, 0], counts[i, 1], scorer.thresholds()[t])
        for i, t in enumerate(targets)
    }
    readings = scorer.readings() if isinstance(scorer, BoostedScorer) else {}
    scores = [
        {
            "name": target,
            "called": int(found.distances.sum()),
            "threshold": found.threshold,
            "kind": readings[target].kind if readings else None,
            "calibration": readings[target].calibration if readings else None,
        }
        for target, found in histograms.items()
    ]
    facts = {
        "name": name,
        "pairs": int(counts[0, 0].sum()),
        "scores": scores,
        "quality": evidence.quality,
        "warnings": evidence.journal.warnings,
    }
    return _Survey(facts, histograms, top)


def _comparison_section(found: Comparison) -> dict[str, Any]:
    # With two samples, one's losses only repeat the other's gains.
    changed = pl.col("net") > 0 if len(found.samples) == 2 else pl.col("net") != 0
    return {
        "score": found.score,
        "links": len(found.links),
        "specific": (found.links["status"] == "specific").sum(),
        "genes": found.genes.filter(changed).head(_TOP_GENE_ROWS).to_dicts(),
        "picture": data_url(
            comparison_figure(found.links, found.score, found.samples, found.threshold)
        ),
    }


def _notable_genes(top: pl.DataFrame, comparison: Comparison | None) -> list[str]:
    """Each sample's greatest gain, then the genes with the most top links."""
    counted = (
        top.group_by("gene_id", maintain_order=True)
        .len()
        .sort("len", descending=True, maintain_order=True)
    )
    genes = counted["gene_id"].to_list()
    if comparison is not None:
        gains = comparison.genes.filter(pl.col("net") > 0).unique(
            "sample", keep="first", maintain_order=True
        )
        genes = [*gains["gene_id"], *genes]
    return list(dict.fromkeys(genes))[:_DEFAULT_LOCI]
