"""What the HTML report says."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from epip.analysis.comparing.comparable import common_assays
from epip.analysis.comparing.comparison import Comparison, compare_samples
from epip.analysis.comparing.conditions import conditions_of
from epip.analysis.loci import MAX_SAMPLES, LocusScorer
from epip.arrays import Ints
from epip.dataset.candidates import candidate_pairs
from epip.dataset.dataset import Dataset
from epip.methods.links import links_table
from epip.methods.model import Model
from epip.methods.registry import method_named, scorer_for
from epip.pairs import Pairs
from epip.plotting.comparison import comparison_figure
from epip.plotting.distributions import (
    DISTANCE_EDGES,
    SCORE_EDGES,
    Histograms,
    distribution_figure,
)
from epip.plotting.figures import data_url
from epip.plotting.locus import locus_figure
from epip.progress import log, tracked
from epip.samples.loaded import LoadedSample

_TOP_LINKS = 3_000
_TOP_GENE_ROWS = 1_000
_DEFAULT_LOCI = 3


@dataclass(frozen=True)
class _Survey:
    """What the page says about one sample."""

    facts: dict[str, Any]
    histograms: dict[str, Histograms]
    top: pl.DataFrame


def page_content(
    dataset: Dataset, model: Model, samples: Sequence[LoadedSample], loci: Sequence[str]
) -> tuple[dict[str, Any], pl.DataFrame]:
    """The sections of the page, and its top links."""
    surveys = [_survey(dataset, model, sample) for sample in samples]
    top = pl.concat(survey.top for survey in surveys).sort(
        model.main_score(), descending=True, maintain_order=True
    )
    conditions, comparison = conditions_of(dataset.samples, samples), None
    if len(conditions) > 1 and common_assays([condition.pooled for condition in conditions]):
        comparison = compare_samples(dataset, model, samples)
    elif len(conditions) > 1:
        log.warning("the samples have no assay in common, so the report does not compare them")
    scorer = LocusScorer(dataset, model, conditions[:MAX_SAMPLES])
    scores = sorted(model.targets, reverse=True)
    histograms = {name: {s.facts["name"]: s.histograms[name] for s in surveys} for name in scores}
    content = {
        "samples": [survey.facts for survey in surveys],
        "scores": scores,
        "links": top.to_dicts(),
        "distributions": data_url(distribution_figure(histograms)),
        "comparison": comparison and _comparison_section(comparison),
        "loci": [
            {"name": locus, "picture": data_url(locus_figure(scorer.locus(locus)[0]))}
            for locus in loci or _notable_genes(top, comparison)
        ],
    }
    return content, top


def _survey(dataset: Dataset, model: Model, sample: LoadedSample) -> _Survey:
    name, score, targets = (
        sample.name,
        model.main_score(),
        sorted(model.targets, reverse=True),
    )
    pairs, scorer = (
        candidate_pairs(dataset, sample, method_named(model.method).pair_rule),
        scorer_for(model, sample),
    )
    scorer.announce()
    most = max(_TOP_LINKS // len(dataset.samples), 10)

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
    for more, links in tracked(dataset.workers.map(tally, pairs.blocks()), name, pairs.block_count):
        counts, top = counts + more, best(pl.concat([top, links]))
    histograms = {
        t: Histograms(counts[i, 0], counts[i, 1], scorer.thresholds()[t])
        for i, t in enumerate(targets)
    }
    expected = scorer.expected()
    scores = [
        {
            "name": target,
            "called": int(found.distances.sum()),
            "threshold": found.threshold,
            "expected": expected.get(target),
        }
        for target, found in histograms.items()
    ]
    facts = {
        "name": name,
        "pairs": int(counts[0, 0].sum()),
        "scores": scores,
        "quality": sample.quality,
        "warnings": sample.journal.warnings,
    }
    return _Survey(facts, histograms, top)


def _comparison_section(found: Comparison) -> dict[str, Any]:
    # With two samples, one's losses only repeat the other's gains.
    changed = pl.col("change") > 0 if len(found.experiment.names) == 2 else pl.col("change") != 0
    return {
        "score": found.score,
        "links": len(found.links),
        "specific": (found.links["status"] == "specific").sum(),
        "genes": found.genes.filter(changed).head(_TOP_GENE_ROWS).to_dicts(),
        "picture": data_url(comparison_figure(found.picture())),
        "tests": found.experiment.tests,
        "warnings": found.experiment.journal.warnings,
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
        gains = comparison.genes.filter(pl.col("change") > 0, pl.col("links") > 0).unique(
            "sample", keep="first", maintain_order=True
        )
        genes = [*gains["gene_id"], *genes]
    return list(dict.fromkeys(genes))[:_DEFAULT_LOCI]
