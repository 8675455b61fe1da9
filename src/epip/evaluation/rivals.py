"""TargetFinder and RIPPLE, reimplemented from their descriptions. Neither is its authors' code."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.errors import import_extra
from epip.intervals.overlaps import Intervals
from epip.methods.paper.features import PaperFeatures
from epip.pairs import Pairs
from epip.samples.assays import PAPER_ASSAYS
from epip.seeds import random_for
from epip.trees.matrix import FeatureMatrix

Probability = Callable[[Floats], Floats]
_TARGETFINDER_FEATURES = tuple(f"{assay}_{part}" for assay in PAPER_ASSAYS for part in "EPW")
_RIPPLE_FEATURES = (
    *(f"{assay}_{end}" for assay in PAPER_ASSAYS for end in "EP"),
    "correlation",
    "expression",
)


def targetfinder_features(tracks: PaperFeatures, pairs: Pairs) -> FeatureMatrix:
    """Each assay's signal per base over the enhancer, the promoter and the window between them."""
    enhancer, promoter = pairs.enhancer_spans[pairs.enhancer], pairs.promoter_spans[pairs.promoter]
    low = np.minimum(enhancer.end, promoter.end)
    window = Intervals(low, np.maximum(np.maximum(enhancer.start, promoter.start), low))

    def columns() -> Iterator[tuple[str, Floats]]:
        for assay, by_chrom in tracks.peaks.items():
            for part, regions in zip("EPW", (enhancer, promoter, window), strict=True):
                yield f"{assay}_{part}", _signal_per_base(by_chrom.get(pairs.chrom), regions)

    return FeatureMatrix.of(columns(), _TARGETFINDER_FEATURES, len(pairs))


def ripple_features(
    tracks: PaperFeatures, expression: pl.DataFrame | None, pairs: Pairs
) -> FeatureMatrix:
    """Peak presence at both ends, the correlation of their signals, and expression; no distance."""
    signals = tracks.columns(pairs)
    columns: dict[str, Floats] = {
        name: 1.0 * (signals[name] > 0) for name in _RIPPLE_FEATURES if name in signals
    }
    if tracks.peaks:
        ends = [np.array([signals[f"{assay}_{end}"] for assay in tracks.peaks]) for end in "EP"]
        first, second = (signal - signal.mean(axis=0) for signal in ends)
        norms = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
        columns["correlation"] = (first * second).sum(axis=0) / np.where(norms > 0, norms, 1)
    if expression is not None:
        levels = pairs.promoters.join(
            expression, on=["chrom", "tss"], how="left", maintain_order="left"
        )
        columns["expression"] = levels["level"].fill_null(0).to_numpy()[pairs.promoter]
    return FeatureMatrix.of(columns.items(), _RIPPLE_FEATURES, len(pairs))


def fit_targetfinder(rows: Floats, labels: Ints, seed: int) -> Probability:
    lightgbm = import_extra("lightgbm", "train")
    parameters = {
        "objective": "binary",
        "max_depth": 5,
        "learning_rate": 0.1,
        "feature_fraction": 0.5,
    }
    quiet = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1}
    booster = lightgbm.train(
        {**parameters, **quiet, "lambda_l2": 1, "seed": seed}, lightgbm.Dataset(rows, labels), 500
    )
    return lambda unseen: np.asarray(booster.predict(unseen, num_threads=1))


def fit_ripple(rows: Floats, labels: Ints, seed: int) -> Probability:
    """Trained, as RIPPLE was, on equal numbers of positives and negatives."""
    random, fewer = random_for(seed, "ripple"), np.bincount(labels).min()
    chosen = np.concatenate(
        [random.permutation(np.flatnonzero(labels == y))[:fewer] for y in (0, 1)]
    )
    forest = import_extra("sklearn.ensemble", "train").RandomForestClassifier(
        500, random_state=seed
    )
    forest.fit(np.nan_to_num(rows[chosen], nan=-2), labels[chosen])
    return lambda unseen: np.asarray(forest.predict_proba(np.nan_to_num(unseen, nan=-2))[:, 1])


def _signal_per_base(peaks: pl.DataFrame | None, regions: Intervals) -> Floats:
    if peaks is None:
        return np.zeros(len(regions))
    signal = peaks["signal"].to_numpy()
    edges = np.concatenate([peaks["start"], peaks["end"]])
    order = np.argsort(edges, kind="stable")
    height = np.cumsum(np.concatenate([signal, -signal])[order])
    area = np.concatenate([[0], np.cumsum(height[:-1] * np.diff(edges[order]))])
    covered = np.interp(regions.end, edges[order], area) - np.interp(
        regions.start, edges[order], area
    )
    return np.asarray(covered / np.maximum(regions.end - regions.start, 1)).round(6)
