"""Train and test methods on the folds of a split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from epip.errors import EpipError, unknown
from epip.evaluation import splits
from epip.evaluation.baselines import baseline_scores
from epip.evaluation.tables import TEST_PREFIX
from epip.progress import log, tracked
from epip.workflows.runs.workers import Workers
from epip.workflows.testing.contenders import Contender
from epip.workflows.training.lessons import Lesson

SPLITS = {
    "chromosomes": "chromosomes held out, and samples where there are several",
    "chromosomes-only": "chromosomes held out, within the same samples",
    "samples": "one sample held out, on chromosomes seen in training",
    "random": "random folds, where test pairs have neighbours in training",
    "paper": "the paper's 30/70 split, where test pairs have neighbours in training",
}
_DEFAULT_FOLDS = {"chromosomes": 3, "chromosomes-only": 5, "random": 10}


def make_folds(
    lessons: Sequence[Lesson], split: str, count: int | None, seed: int
) -> list[splits.Fold]:
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    if count is not None and count < 2:
        raise EpipError(f"--folds is {count}. Give 2 or more.")
    tables = {lesson.name: lesson.pairs for lesson in lessons}
    count = count or _DEFAULT_FOLDS.get(split, 0)
    trainable = [name for name, table in tables.items() if table["label"].max() == 1]
    if split == "paper":
        return [splits.paper_fold(tables, seed)]
    if split == "random":
        return splits.group_folds(splits.random_groups(tables, count, seed))
    if split == "samples":
        if len(trainable) < 2:
            raise EpipError("--split samples needs two or more labelled samples.")
        return splits.sample_folds(tables)
    if len(splits.positive_chromosomes(tables)) < 2:
        raise EpipError(
            "All positives are on one chromosome, so none can be held out. Give more, or use "
            "--split paper or random, whose figures are too hopeful."
        )
    folds = splits.group_folds(splits.chromosome_groups(tables, count))
    if split == "chromosomes-only" or len(trainable) < 2:
        return folds
    return [splits.without_samples(fold, [name]) for name in tables for fold in folds]


def with_baselines(lesson: Lesson) -> pl.DataFrame:
    """`chrom distance_bp weight`, the labels, and each baseline's score."""
    scores = lesson.features(partial(baseline_scores, lesson.evidence.context))
    labels = pl.selectors.starts_with(TEST_PREFIX)
    facts = lesson.pairs.select("chrom", "weight", "label", labels, distance_bp="distance")
    return facts.with_columns(pl.Series(name, scores[name]) for name in scores.names)


def cross_validate(
    lessons: Sequence[Lesson],
    contenders: Sequence[Contender],
    folds: Sequence[tuple[splits.Fold, int]],
    workers: Workers,
) -> dict[str, pl.DataFrame]:
    """For each sample, its test pairs from all folds, with the verdicts and the baselines.

    Each fold comes with its seed.
    """
    by_name = {lesson.name: lesson for lesson in lessons}
    trials = [_Trial(fold, contender, seed) for fold, seed in folds for contender in contenders]
    results = tracked(workers.in_processes(_run, by_name, trials), "folds", len(trials))
    facts = {name: with_baselines(lesson) for name, lesson in by_name.items()}
    parts: dict[str, list[pl.DataFrame]] = {name: [] for name in by_name}
    for fold, _ in folds:
        verdicts = [next(results) for _ in contenders]
        for name in verdicts[0]:
            parts[name].append(
                facts[name].filter(fold.test[name]).hstack([c for v in verdicts for c in v[name]])
            )
    if not any(parts.values()):
        raise EpipError("No fold has both positives and negatives to train on. Give more labels.")
    return {name: pl.concat(frames) for name, frames in parts.items() if frames}


@dataclass(frozen=True)
class _Trial:
    fold: splits.Fold
    contender: Contender
    seed: int


def _run(lessons: Mapping[str, Lesson], trial: _Trial) -> dict[str, pl.DataFrame]:
    train = [
        lessons[name][rows & lessons[name].pairs["label"].is_not_null().to_numpy()]
        for name, rows in trial.fold.train.items()
    ]
    train = [lesson for lesson in train if lesson.pairs["label"].n_unique() == 2]
    if not train:
        log.warning("a fold is left out, having no positives and negatives to train on")
        return {}
    test = {name: lessons[name][rows] for name, rows in trial.fold.test.items() if np.any(rows)}
    return dict(
        zip(test, trial.contender.verdicts(train, list(test.values()), trial.seed), strict=True)
    )
