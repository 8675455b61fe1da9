"""From scored pairs to the table that `epip evaluate` prints."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from epip.arrays import Bools
from epip.evaluation.baselines import BASELINES, NEAREST_GENE
from epip.evaluation.metrics import FIGURES, Outcomes, figures

ALL_PAIRS = "all pairs"
TEST_PREFIX = "label: "
"""Marks a column of further labels, against which the same scores are tested."""
_RANGES = {
    "under 10 kb": (0, 10_000),
    "10-100 kb": (10_000, 100_000),
    "100-500 kb": (100_000, 500_000),
    "500 kb or more": (500_000, np.inf),
}
_RATIOS = {"balanced": 1, "1:10": 10}
_INTERVALS = [f"{name}_{end}" for name in FIGURES for end in ("low", "high")]
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("sample", "test", "method"), pl.String()),
        **dict.fromkeys(("pairs", "positives"), pl.Int64()),
        **dict.fromkeys((*FIGURES, *_INTERVALS), pl.Float64()),
    }
)


def outcomes_by_method(
    scored: pl.DataFrame, methods: Sequence[str], label: str = "label"
) -> dict[str, Outcomes]:
    """`scored` has `chrom weight`, labels, and for each method a score and a `<method>_call`.

    A baseline has no threshold, so it calls as many pairs as the first method does.
    """
    scored = scored.drop_nulls(label)
    truth, weight = scored[label].to_numpy(), scored["weight"].to_numpy()
    group = (scored["chrom"].rank("dense") - 1).cast(pl.Int64).to_numpy()
    budget = weight @ scored[f"{methods[0]}_call"].to_numpy()
    found = {}
    for method in (*methods, *BASELINES):
        score = scored[method].to_numpy()
        if np.isnan(score).any():
            continue
        if method in methods:
            call = scored[f"{method}_call"].to_numpy()
        elif method == NEAREST_GENE:
            call = score > 0
        else:
            order = np.argsort(-score, kind="stable")
            last = min(
                int(np.searchsorted(np.cumsum(weight[order]), budget - 1e-6)), len(order) - 1
            )
            call = (score >= score[order[last]]) & (budget > 0)
        found[method] = Outcomes(truth, score, call, weight, group)
    return found


def summarise(
    sample: str, scored: pl.DataFrame, methods: Sequence[str], ratios: bool
) -> pl.DataFrame:
    """A row for each test and method. `ratios` adds the paper's balanced and 1:10 tests."""
    rows = [
        {
            "sample": sample,
            "test": test,
            "method": method,
            "pairs": round(outcomes.weight.sum()),
            "positives": round(outcomes.weight[outcomes.label == 1].sum()),
            **figures(outcomes),
        }
        for test, method, outcomes in _tests(scored, methods, ratios)
        if 0 < outcomes.label.sum() < len(outcomes.label)
    ]
    return pl.DataFrame(rows, SCHEMA)


def _tests(
    scored: pl.DataFrame, methods: Sequence[str], ratios: bool
) -> Iterator[tuple[str, str, Outcomes]]:
    for column in ("label", *(name for name in scored.columns if name.startswith(TEST_PREFIX))):
        labelled = scored.drop_nulls(column)
        if labelled[column].n_unique() < 2:
            continue
        by_method = outcomes_by_method(labelled, methods, column).items()
        name = ALL_PAIRS if column == "label" else column.removeprefix(TEST_PREFIX)
        yield from ((name, method, outcomes) for method, outcomes in by_method)
        for title, ratio in _RATIOS.items() if ratios else ():
            test = title if column == "label" else f"{name}, {title}"
            yield from (
                (test, method, _at_ratio(outcomes, ratio)) for method, outcomes in by_method
            )
        for title, (low, high) in _RANGES.items() if column == "label" else ():
            inside = labelled["distance_bp"].is_between(low, high, closed="left").to_numpy()
            if inside.any():
                yield from (
                    (title, method, _part(outcomes, inside)) for method, outcomes in by_method
                )


def _at_ratio(outcomes: Outcomes, ratio: int) -> Outcomes:
    """Weighting every negative gives what random draws of them give on average."""
    positive = outcomes.label == 1
    factor = ratio * outcomes.weight[positive].sum() / outcomes.weight[~positive].sum()
    return replace(outcomes, weight=np.where(positive, 1, factor) * outcomes.weight)


def _part(outcomes: Outcomes, rows: Bools) -> Outcomes:
    return Outcomes(**{name: values[rows] for name, values in vars(outcomes).items()})
