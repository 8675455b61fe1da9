"""The paper's learner: discrete AdaBoost over decision trees."""

from typing import Any

import numpy as np

from epip.arrays import Floats, Ints
from epip.errors import import_extra
from epip.trees.forest import Forest, Tree

TREES = 200
DEPTH = 10


def fit_adaboost(rows: Floats, labels: Ints, seed: int, trees: int = TREES) -> Forest:
    """`rows` has a row for each example."""
    return forest_of_adaboost(fit_classifier(rows, labels, seed, trees))


def fit_classifier(rows: Floats, labels: Ints, seed: int, trees: int = TREES) -> Any:
    weak = import_extra("sklearn.tree", "train").DecisionTreeClassifier(max_depth=DEPTH)
    booster = import_extra("sklearn.ensemble", "train").AdaBoostClassifier
    try:
        return booster(weak, n_estimators=trees, random_state=seed).fit(rows, labels)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        # The features do not separate these examples at all; a single tree says as much.
        return _SingleTree(weak.set_params(random_state=seed).fit(rows, labels))


def forest_of_adaboost(classifier: Any) -> Forest:
    """A forest whose output is the weighted share of trees that vote positive, from 0 to 1."""
    weights = classifier.estimator_weights_[: len(classifier.estimators_)]
    trees = (
        _voting(estimator.tree_, share)
        for estimator, share in zip(classifier.estimators_, weights / weights.sum(), strict=True)
    )
    return Forest.of(trees, classifier.estimators_[0].n_features_in_)


class _SingleTree:
    def __init__(self, tree: Any) -> None:
        self.estimators_ = [tree]
        self.estimator_weights_ = np.ones(1)


def _voting(tree: Any, share: float) -> Tree:
    left, right, cover = tree.children_left, tree.children_right, tree.n_node_samples
    value = share * (tree.value[:, 0, 1] > tree.value[:, 0, 0])
    for node in np.flatnonzero(left >= 0)[::-1]:
        children = [left[node], right[node]]
        value[node] = value[children] @ cover[children] / cover[node]
    return Tree(tree.feature, tree.threshold, left, right, value)
