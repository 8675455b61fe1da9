"""What the page says in words and pictures."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from epip.analysis.reporting.columns import SCORES
from epip.analysis.reporting.links import PageLinks
from epip.dataset.dataset import Dataset
from epip.errors import some
from epip.intervals.chromosomes import in_order
from epip.plotting.comparison import comparison_figure
from epip.plotting.distributions import distribution_figure
from epip.plotting.figures import data_url

_OFFERED_LOCI = 4
_CHROMOSOMES_NAMED = 8


def page_content(dataset: Dataset, links: PageLinks) -> dict[str, Any]:
    names, found = [sample.name for sample in links.samples], links.comparison
    called = {
        name: links.of_sample(at).select("distance", score=links.score)
        for at, name in enumerate(names)
    }
    scores = sorted(links.scorers[0].thresholds(), key=lambda name: name != links.score)
    scope = f" of {links.score}, in any sample" * (len(names) > 1)
    return {
        "samples": names,
        "assembly": dataset.reference.assembly_name,
        "genes": f"{dataset.chosen_genes.sum():,} genes from {dataset.file('genes')}",
        "chromosomes": _chromosomes(links.enhancers["chrom"].unique().to_list()),
        "link_count": len(links.table),
        "scope": scope + ", scored on the assays that all samples have" * bool(found),
        "meanings": SCORES,
        "trusts": [{"score": score, "groups": _trust(links, score)} for score in scores],
        "distributions": data_url(distribution_figure(links.score, called)),
        "comparison": found
        and {
            "specific": (found.links["status"] == "specific").sum(),
            "picture": data_url(comparison_figure(found.picture())),
            "tests": found.experiment.tests,
        },
    }


def notable_genes(links: PageLinks) -> list[str]:
    """Each condition's greatest gain, then the genes with the strongest distal links."""
    distal = links.table.filter(
        pl.Series(np.asarray(links.called.any(axis=1))), pl.col("class") == "distal"
    )
    best = pl.max_horizontal(distal[column] for column in links.columns)
    totals = distal.select("gene", best=best).group_by("gene").sum().sort(-pl.col("best"), "gene")
    genes = totals["gene"].to_list()
    if links.comparison is not None:
        gains = links.comparison.genes.filter(pl.col("change") > 0, pl.col("gained") > 0)
        genes = [*gains.unique("sample", keep="first", maintain_order=True)["gene"], *genes]
    return list(dict.fromkeys(genes))[:_OFFERED_LOCI]


def _trust(links: PageLinks, score: str) -> list[dict[str, Any]]:
    """Samples with the same kind of input are spoken of together."""
    groups: dict[Any, list[str]] = {}
    for sample, scorer in zip(links.samples, links.scorers, strict=True):
        groups.setdefault((scorer.thresholds()[score], scorer.expected().get(score)), []).append(
            sample.name
        )
    return [{"threshold": t, "expected": e, "samples": names} for (t, e), names in groups.items()]


def _chromosomes(names: Sequence[str]) -> str:
    """As in `chr1 to chr22, chrX`."""
    numbers = sorted(int(name[3:]) for name in names if name[:3] == "chr" and name[3:].isdecimal())
    parts = []
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        own = [f"chr{number}" for _, number in run]
        parts += [f"{own[0]} to {own[-1]}"] if len(own) > 2 else own
    others = in_order(set(names) - {f"chr{number}" for number in numbers})
    return some([*parts, *others], max(_CHROMOSOMES_NAMED, len(parts)))
