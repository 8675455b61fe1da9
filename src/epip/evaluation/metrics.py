"""Accuracy figures, with intervals from resampling whole chromosomes."""

from dataclasses import dataclass

import numpy as np

from epip.arrays import Bools, Floats, Ints

FIGURES = ("auroc", "ap", "f1", "precision", "recall", "specificity")
RESAMPLES = 200
_AT_ONCE = 20


@dataclass(frozen=True)
class Outcomes:
    """A method's verdicts on labelled pairs."""

    label: Ints
    score: Floats
    call: Bools
    weight: Floats
    group: Ints
    """Numbered from 0. A chromosome's pairs are not independent, so they are drawn together."""


def figures(outcomes: Outcomes, resamples: int = RESAMPLES) -> dict[str, float | None]:
    """Each of `FIGURES`, and its 95% interval as `_low` and `_high` given 3 or more groups."""
    groups = int(outcomes.group.max()) + 1
    draws = np.random.default_rng(0).multinomial(
        groups, [1 / groups] * groups, resamples if groups > 2 else 0
    )
    tallies = _Tallies.of(outcomes, groups)
    exact = tallies.figures(np.ones((groups, 1)))[:, 0]
    spread = [tallies.figures(draws[at : at + _AT_ONCE].T) for at in range(0, len(draws), _AT_ONCE)]
    result: dict[str, float | None] = {}
    for row, name in enumerate(FIGURES):
        values = np.concatenate([np.zeros(0), *(part[row] for part in spread)])
        values = values[~np.isnan(values)]
        result[name] = None if np.isnan(exact[row]) else float(exact[row])
        for end, share in (("low", 0.025), ("high", 0.975)):
            result[f"{name}_{end}"] = float(np.quantile(values, share)) if len(values) else None
    return result


def precision_recall(outcomes: Outcomes) -> tuple[Floats, Floats]:
    """The curve's recall and precision, at each score that a positive has."""
    tallies = _Tallies.of(outcomes, int(outcomes.group.max()) + 1)
    found = np.cumsum(tallies.positives.sum(axis=1))
    return found / found[-1], found / (found + tallies.negatives_down_to.sum(axis=1))


def spearman(first: Floats, second: Floats) -> float:
    def ranks(values: Floats) -> Floats:
        _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
        return np.asarray(np.cumsum(counts) - counts / 2)[level]

    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


@dataclass(frozen=True)
class _Tallies:
    """Weights by group (column) at each distinct score of a positive (row, highest first).

    Only those scores bend the curves, so a resample costs no pass over the pairs.
    """

    positives: Floats
    negatives_tied: Floats
    negatives_down_to: Floats
    confusion: Floats
    """True negatives, false positives, false negatives and true positives."""

    @classmethod
    def of(cls, outcomes: Outcomes, groups: int) -> "_Tallies":
        positive, descending = outcomes.label == 1, -np.asarray(outcomes.score, float)
        levels = np.unique(descending[positive])
        level = np.searchsorted(levels, descending)
        tied = np.append(levels, np.nan)[level] == descending

        def table(rows: Ints, chosen: Bools, count: int) -> Floats:
            cells = (rows * groups + outcomes.group)[chosen]
            totals = np.bincount(cells, outcomes.weight[chosen], count * groups)
            return totals.astype(float).reshape(count, groups)

        count = len(levels) + 1
        return cls(
            table(level, positive, count)[:-1],
            table(level, ~positive & tied, count)[:-1],
            np.cumsum(table(level, ~positive, count), axis=0)[:-1],
            table(2 * positive.astype(np.int64) + outcomes.call, np.ones(len(level), bool), 4),
        )

    def figures(self, copies: Floats | Ints) -> Floats:
        """A row for each figure and a column for each resample, which `copies` describes."""
        positives, above = self.positives @ copies, self.negatives_down_to @ copies
        true_negative, false_positive, false_negative, true_positive = self.confusion @ copies
        all_positive, all_negative = true_positive + false_negative, true_negative + false_positive
        found = np.cumsum(positives, axis=0)
        outranking = above - (self.negatives_tied @ copies) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.array(
                [
                    1 - (positives * outranking).sum(axis=0) / (all_positive * all_negative),
                    (positives * found / np.maximum(found + above, 1e-12)).sum(axis=0)
                    / all_positive,
                    2 * true_positive / (true_positive + false_positive + all_positive),
                    true_positive / (true_positive + false_positive),
                    true_positive / all_positive,
                    true_negative / all_negative,
                ]
            )
