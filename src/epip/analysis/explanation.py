"""Which evidence raised or lowered the scores of a gene's links."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from epip.dataset.candidates import candidate_enhancers, pairs_in_reach
from epip.dataset.dataset import Dataset
from epip.genome.locus import Region
from epip.methods.model import Model
from epip.methods.protocol import Scorer
from epip.methods.registry import method_named, scorer_for
from epip.pairs import Pairs
from epip.samples.loaded import LoadedSample

_FEWEST_SHOWN = 5


def explained_links(
    dataset: Dataset,
    model: Model,
    sample: LoadedSample,
    promoters: pl.DataFrame,
    region: Region | None,
) -> Iterator[pl.DataFrame]:
    """Those of the enhancers in `region`, or else the called links and at least the best five."""
    enhancers, scorer = candidate_enhancers(dataset, sample), scorer_for(model, sample)
    scorer.announce(set(promoters["chrom"]) & set(enhancers["chrom"].unique()))
    if region is not None:
        enhancers = region.overlapping(enhancers)
    rule = method_named(model.method).pair_rule
    for pairs in pairs_in_reach(dataset, enhancers, promoters, rule).blocks():
        shown = pairs if region else _notable(scorer, pairs, model.main_score())
        found = scorer(shown)
        for name in sorted(model.targets, reverse=True):
            evidence = {kind: moved.round(4) for kind, moved in scorer.explain(shown, name).items()}
            yield shown.table(sample.name).with_columns(
                score=pl.lit(name),
                probability=found.scores[name],
                call=found.calls[name],
                **evidence,
            )


def _notable(scorer: Scorer, pairs: Pairs, score: str) -> Pairs:
    found = scorer(pairs)
    best_first = np.argsort(-found.scores[score], kind="stable")
    return pairs[best_first[found.called[best_first] | (np.arange(len(pairs)) < _FEWEST_SHOWN)]]
