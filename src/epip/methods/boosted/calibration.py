"""Turn an ensemble's log odds into probabilities and calls, from held-out examples."""

from dataclasses import dataclass

import numpy as np

from epip.arrays import Floats, Ints
from epip.errors import import_extra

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
        return _logistic(self.slope * log_odds + self.intercept)


def calibrate(
    log_odds: Floats, labels: Ints, weight: Floats, distance: Floats, measured_on: str
) -> Calibration:
    """Platt scaling. `weight` is how many pairs each example stands for."""
    metrics = import_extra("sklearn.metrics", "train")
    regression = import_extra("sklearn.linear_model", "train").LogisticRegression(
        solver="newton-cholesky"
    )
    regression.fit(log_odds[:, None], labels, sample_weight=weight)
    slope, intercept = float(regression.coef_[0, 0]), float(regression.intercept_[0])
    if slope <= 0:  # The model has learned nothing that carries over: say the base rate.
        rate = np.average(labels, weights=weight)
        slope, intercept = 0.0, float(np.log(rate / (1 - rate)))
    score = _logistic(slope * log_odds + intercept)
    precision, recall, thresholds = metrics.precision_recall_curve(
        labels, score, sample_weight=weight
    )
    f1 = precision * recall / np.maximum(precision + recall, 1e-12)
    # Where precision is low, the best F1 lies at many times more calls than there are positives.
    modest = recall <= _MOST_CALLS_PER_POSITIVE * precision
    best = int(np.argmax((f1 * modest + 1e-9 * precision)[:-1]))
    call = (thresholds[best], precision[best], recall[best]) if slope else (1, 0, 0)
    return Calibration(
        slope,
        intercept,
        float(call[0]),
        float(call[1]),
        float(call[2]),
        float(metrics.average_precision_score(labels, score, sample_weight=weight)),
        float(metrics.average_precision_score(labels, -distance, sample_weight=weight)),
        int(labels.sum()),
        measured_on,
    )


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -60, 60))), np.float32)
