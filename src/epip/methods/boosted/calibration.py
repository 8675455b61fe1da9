"""Turn an ensemble's log odds into probabilities and calls, from held-out examples."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.errors import import_extra

LEAST_PRECISION = 0.05
NO_CALLS = 1.0
"""The threshold where calls would be right less often than `LEAST_PRECISION`."""
_MOST_CALLS_PER_POSITIVE = 1.25


@dataclass(frozen=True)
class Calibration:
    """For one kind of input. All figures are from examples that the scoring model had not seen."""

    slope: float
    intercept: float
    threshold: float
    """The probability from which a pair is called: that of the best F1, short of overcalling."""
    precision: float
    recall: float
    average_precision: float
    distance_average_precision: float
    positives: int
    measured_on: str

    def probability(self, log_odds: Floats) -> Floats:
        return logistic(self.slope * log_odds + self.intercept)

    def lead(self, log_odds: Floats) -> Floats:
        """By how many log odds the probability passes the threshold."""
        odds = self.threshold / (1 - self.threshold)
        return np.asarray(self.slope * log_odds + self.intercept - np.log(odds))


def calibrate(held_out: pl.DataFrame, measured_on: str) -> Calibration:
    """Platt scaling, and a threshold, from `log_odds support label weight distance fold`.

    `weight` is how many pairs each example stands for. Precision and recall are those of each
    fold's calls at the threshold that the other folds choose.
    """
    metrics = import_extra("sklearn.metrics", "train")
    log_odds, labels, weight, fold = (
        held_out[name].to_numpy() for name in ("log_odds", "label", "weight", "fold")
    )
    slope, intercept = _platt(log_odds, labels, weight)
    score = logistic(slope * log_odds + intercept)
    callable_score = score * held_out["support"].to_numpy()
    called = np.zeros(len(score), bool)
    for number in np.unique(fold):
        own, others = fold == number, fold != number
        if slope and labels[others].any():
            at = _threshold(callable_score[others], labels[others], weight[others])
            called[own] = callable_score[own] >= at
    found = float(weight[called] @ labels[called])
    precision = found / max(float(weight[called].sum()), 1e-12)
    return Calibration(
        slope,
        intercept,
        _threshold(callable_score, labels, weight) if precision >= LEAST_PRECISION else NO_CALLS,
        precision,
        found / float(weight @ labels),
        float(metrics.average_precision_score(labels, score, sample_weight=weight)),
        float(metrics.average_precision_score(labels, -held_out["distance"], sample_weight=weight)),
        int(labels.sum()),
        measured_on,
    )


def logistic(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -60, 60))), np.float32)


def _platt(log_odds: Floats, labels: Ints, weight: Floats) -> tuple[float, float]:
    regression = import_extra("sklearn.linear_model", "train").LogisticRegression(
        solver="newton-cholesky"
    )
    regression.fit(log_odds[:, None], labels, sample_weight=weight)
    if regression.coef_[0, 0] > 0:
        return float(regression.coef_[0, 0]), float(regression.intercept_[0])
    # The model has learned nothing that carries over: say the base rate.
    rate = np.average(labels, weights=weight)
    return 0.0, float(np.log(rate / (1 - rate)))


def _threshold(score: Floats, labels: Ints, weight: Floats) -> float:
    precision, recall, thresholds = import_extra("sklearn.metrics", "train").precision_recall_curve(
        labels, score, sample_weight=weight
    )
    f1 = precision * recall / np.maximum(precision + recall, 1e-12)
    # Where precision is low, the best F1 lies at many times more calls than there are positives.
    modest = recall <= _MOST_CALLS_PER_POSITIVE * precision
    return float(thresholds[np.argmax((f1 * modest + 1e-9 * precision)[:-1])])
