"""The default learner: gradient-boosted trees from LightGBM."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from epip.arrays import Floats, Ints
from epip.errors import import_extra
from epip.trees.forest import Forest, Tree

# The kernel sends a missing value where the lowest goes, so it is learned as the lowest.
MISSING = -1e9
_ROWS_FOR_BINS = 16_000


@dataclass(frozen=True)
class Boosting:
    trees: int
    leaves: int
    rate: float
    min_rows: int
    extra_trees: bool = False
    """Draw thresholds at random, which smooths a model that has few positives."""
    monotone: bool = False
    feature_share: float = 0.25


MANY_POSITIVES = Boosting(trees=300, leaves=28, rate=0.06, min_rows=100)
FEW_POSITIVES = Boosting(
    trees=400, leaves=8, rate=0.04, min_rows=40, extra_trees=True, monotone=True
)
GRADED = Boosting(trees=200, leaves=20, rate=0.08, min_rows=200, extra_trees=True)
CORRECTION = Boosting(trees=80, leaves=8, rate=0.03, min_rows=40, extra_trees=True, monotone=True)


@dataclass(frozen=True)
class Problem:
    rows: Floats
    """A row for each example, NaN where a feature is missing."""
    target: Floats | Ints
    """0 or 1; with `groups` or `caution`, any number."""
    weight: Floats
    offset: Floats
    """The log odds already accounted for, by sampling or by earlier members."""
    directions: Sequence[int]
    groups: Ints | None = None
    """Examples of one place in different samples share a group."""
    contrast: float = 0.0
    """The extra weight on getting the differences within a group right."""
    caution: float = 0.0
    """If not 0, the fit is by least squares, and too low a guess costs this many times more."""


def fit_forest(problem: Problem, settings: Boosting, seed: int) -> Forest:
    booster, intercept = fit_booster(problem, settings, seed)
    return forest_of_booster(booster, intercept)


def most_telling(problem: Problem, settings: Boosting, seed: int) -> Ints:
    """The features' numbers, by how much a forest gains from each."""
    booster, _ = fit_booster(problem, settings, seed)
    return np.argsort(-booster.feature_importance("gain"), kind="stable")


def fit_booster(problem: Problem, settings: Boosting, seed: int) -> tuple[Any, float]:
    """LightGBM's model, and the constant to add to its raw score."""
    lightgbm = import_extra("lightgbm", "train")
    objective: Any = "binary"
    if problem.groups is not None:
        objective, intercept = _contrastive(problem), 0.0
    elif problem.caution:
        objective, intercept = _cautious(problem), float(np.mean(problem.target))
    else:
        intercept = _intercept(problem)
    parameters = {
        "objective": objective,
        "num_leaves": settings.leaves,
        "learning_rate": settings.rate,
        "min_data_in_leaf": settings.min_rows,
        "extra_trees": settings.extra_trees,
        "monotone_constraints": [d * settings.monotone for d in problem.directions],
        "feature_fraction": settings.feature_share,
        "lambda_l2": 10,
        "max_delta_step": 3,
        "deterministic": True,
        "force_col_wise": True,
    }
    shared: dict[str, Any] = {"max_bin": 63, "use_missing": False, "feature_pre_filter": False}
    # One thread gives the same model on any machine; callers fit several at once.
    shared |= {"num_threads": 1, "seed": seed, "verbose": -1}
    rows = np.where(np.isnan(problem.rows), np.float32(MISSING), problem.rows)
    bins = lightgbm.Dataset(rows[_rows_for_bins(problem, seed)], params=shared)
    data = lightgbm.Dataset(
        rows,
        problem.target,
        bins,
        problem.weight,
        init_score=problem.offset + intercept,
        params=shared,
    )
    return lightgbm.train({**parameters, **shared}, data, settings.trees), intercept


def _rows_for_bins(problem: Problem, seed: int) -> Ints:
    """Half of them positives, so that thresholds are dense where the few positives lie."""
    random, upper = np.random.default_rng(seed), problem.target > 0
    classes = [np.flatnonzero(rows) for rows in (upper, ~upper) if rows.any()]
    return np.concatenate([random.choice(rows, _ROWS_FOR_BINS // 2) for rows in classes])


def forest_of_booster(booster: Any, intercept: float = 0.0) -> Forest:
    """A forest whose output is the booster's raw score plus `intercept`."""
    described = booster.dump_model()["tree_info"]
    trees = (
        _flattened(info["tree_structure"], intercept * (i == 0)) for i, info in enumerate(described)
    )
    return Forest.of(trees, booster.num_feature())


def _intercept(problem: Problem) -> float:
    """The constant at which the expected number of positives is the observed one."""
    low, high, positives = -30.0, 30.0, float(problem.weight @ problem.target)
    for _ in range(25):
        middle = (low + high) / 2
        expected = problem.weight @ (1 + np.tanh((problem.offset + middle) / 2)) / 2
        low, high = (middle, high) if expected < positives else (low, middle)
    return low


def _contrastive(problem: Problem) -> Callable[[Floats, Any], tuple[Floats, Floats]]:
    """Squared error, plus that of each residual's departure from its group's."""
    assert problem.groups is not None
    _, group = np.unique(problem.groups, return_inverse=True)
    weight = problem.weight
    totals = np.bincount(group, weight)
    curvature = weight * (1 + problem.contrast * (1 - weight / totals[group]))

    def objective(predicted: Floats, _data: Any) -> tuple[Floats, Floats]:
        residual = predicted - problem.target
        shared = (np.bincount(group, weight * residual) / totals)[group]
        return weight * (residual + problem.contrast * (residual - shared)), curvature

    return objective


def _cautious(problem: Problem) -> Callable[[Floats, Any], tuple[Floats, Floats]]:
    def objective(predicted: Floats, _data: Any) -> tuple[Floats, Floats]:
        residual = predicted - problem.target
        weight = problem.weight * np.where(residual < 0, problem.caution, 1)
        return weight * residual, weight

    return objective


def _flattened(root: dict[str, Any], shift: float) -> Tree:
    nodes, left = [root], []
    for node in nodes:
        left.append(len(nodes) if "left_child" in node else -1)
        if "left_child" in node:
            nodes += (node["left_child"], node["right_child"])
    return Tree(
        feature=np.array([node.get("split_feature", 0) for node in nodes]),
        threshold=np.array([node.get("threshold", 0.0) for node in nodes], float),
        left=np.array(left),
        right=np.array(left) + 1,
        value=np.array([node.get("leaf_value", node.get("internal_value")) for node in nodes])
        + shift,
    )
