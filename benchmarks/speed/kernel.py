"""The forest kernel beside the libraries that train its trees."""

import time

import lightgbm
import numpy as np

import epip
from benchmarks import data, labels
from benchmarks.pages import publish
from epip.labels.thinning import Quota
from epip.methods.boosted.dropout import TrainingPairs
from epip.methods.paper.features import PaperFeatures
from epip.methods.paper.partitions import draw_rows
from epip.trees import adaboost, boosting
from epip.trees.forest import LEAF

PAGE = "speed.md"
KIND = "all assays + motifs"
ROWS = 100_000


def as_booster(forest):
    """The same trees in LightGBM's text format, so that its own `predict` can be timed on them."""
    trees = []
    for number, (root, end) in enumerate(
        zip(forest.roots, [*forest.roots[1:], len(forest.feature)], strict=True)
    ):
        is_leaf = forest.feature[root:end] == LEAF
        place = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
        inner = root + np.flatnonzero(~is_leaf)
        fields = {
            "num_leaves": [is_leaf.sum()],
            "num_cat": [0],
            "split_feature": forest.feature[inner],
            "threshold": forest.threshold[inner].astype(float),
            "decision_type": [2] * len(inner),
            "left_child": place[forest.child[inner] - root],
            "right_child": place[forest.child[inner] + 1 - root],
            "leaf_value": forest.value[root:end][is_leaf],
        }
        trees.append(
            f"Tree={number}\n"
            + "".join(f"{name}={' '.join(map(str, values))}\n" for name, values in fields.items())
            + "\n\n"
        )
    count = forest.feature_count
    head = (
        "tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
        f"max_feature_idx={count - 1}\nobjective=regression\n"
        f"feature_names={' '.join(f'f{i}' for i in range(count))}\n"
        f"feature_infos={' '.join(['none'] * count)}\n\n"
    )
    return lightgbm.Booster(model_str=head + "".join(trees) + "end of trees\n")


def timed(function, *arguments, **options):
    """The result, and the best of three times."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return result, min(times)


def shipped_kernel():
    labelled = labels.own_peak_loops(data.sample("K562"), Quota(200, ROWS - 200))
    pairs = TrainingPairs(labelled)
    matrix = pairs.features(pairs.inputs)
    values = np.nan_to_num(matrix.values, nan=boosting.MISSING)
    rows = []
    for name, ensemble in epip.load_model().targets.items():
        for threads in (1, 2):
            ours = theirs = gap = 0.0
            members = [m for m in ensemble.serving(KIND) if m.applies(matrix).mean() > 0.5]
            for member in members:
                own = np.ascontiguousarray(values[matrix.rows_of(member.features)])
                found, seconds = timed(member.forest.predict, own, threads=threads)
                expected, their_seconds = timed(
                    as_booster(member.forest).predict,
                    np.ascontiguousarray(own.T),
                    num_threads=threads,
                )
                ours, theirs, gap = (
                    ours + seconds,
                    theirs + their_seconds,
                    max(gap, np.abs(found - expected).max()),
                )
            trees = sum(len(member.forest) for member in members)
            rows.append(
                kernel_row(
                    f"The shipped `{name}`, {trees} trees", "LightGBM", threads, ours, theirs, gap
                )
            )
    return rows


def paper_kernel():
    labelled = labels.own_peak_loops(data.sample("K562"), Quota(2_000, ROWS - 2_000))
    features = labelled.matrix(PaperFeatures.of(labelled.sample))
    drawn = draw_rows(labelled.labels, "K562", seed=0)
    classifier = adaboost.fit_classifier(features.values.T[drawn], labelled.labels[drawn], seed=0)
    forest = adaboost.forest_of_adaboost(classifier)
    found, ours = timed(forest.predict, features.values)
    expected, theirs = timed(classifier.decision_function, np.ascontiguousarray(features.values.T))
    return kernel_row(
        f"A member of the paper's method, {len(forest)} trees",
        "scikit-learn",
        1,
        ours,
        theirs,
        np.abs(4 * found - 2 - expected).max(),
    )


def kernel_row(name, library, threads, ours, theirs, gap):
    micro = 1e6 / ROWS
    return (
        name,
        threads,
        f"{ours * micro:.2f}",
        f"{library} {theirs * micro:.1f}",
        f"{theirs / ours:.1f}",
        f"{gap:.0e}",
    )


def main():
    rows = shipped_kernel()
    header = (
        "Forest",
        "Threads",
        "Kernel, microseconds a row",
        "Library",
        "Times as fast",
        "Largest difference",
    )
    publish(PAGE, "kernel", header, [*rows, paper_kernel()])
