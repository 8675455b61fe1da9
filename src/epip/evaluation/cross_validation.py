"""Train and test methods on the folds of a split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from epip.errors import EpipError
from epip.evaluation.baselines import baseline_scores
from epip.evaluation.contenders import Contender, model_verdicts
from epip.evaluation.splits import Split
from epip.evaluation.tables import TEST_PREFIX
from epip.execution.workers import Workers
from epip.labels.folds import Fold
from epip.labels.labelled import LabelledPairs
from epip.methods.model import Model
from epip.progress import log, tracked
from epip.samples.sample import name_key


def with_baselines(labelled: LabelledPairs) -> pl.DataFrame:
    """`chrom distance_bp weight`, the labels, and each baseline's score."""
    scores = labelled.matrix(partial(baseline_scores, labelled.sample))
    labels = pl.selectors.starts_with(TEST_PREFIX)
    facts = labelled.pairs.select("chrom", "weight", "label", labels, distance_bp="distance")
    return facts.with_columns(pl.Series(name, scores[name]) for name in scores.names)


def scored_as_it_is(model: Model, scores: Sequence[str], labelled: LabelledPairs) -> pl.DataFrame:
    """The verdicts of a model that is trained already, with the baselines."""
    key = name_key(labelled.name)
    if seen := [name for name in scores if key in map(name_key, model.targets[name].samples)]:
        labelled.sample.journal.warn(
            f"{' and '.join(seen)} learned from this sample, so these figures are not held out"
        )
    verdicts = model_verdicts(model, labelled, {name: name for name in scores})
    return with_baselines(labelled).hstack(verdicts)


def cross_validate(
    samples: Sequence[LabelledPairs],
    contenders: Sequence[Contender],
    split: Split,
    first_seed: int,
    workers: Workers,
) -> dict[str, pl.DataFrame]:
    """For each sample, its test pairs from all folds, with the verdicts and the baselines."""
    seeds = split.seeds(first_seed)
    folds = [(fold, seed) for seed in seeds for fold in split.make_folds(samples, seed)]
    split.announce()
    by_name = {labelled.name: labelled for labelled in samples}
    trials = [_Trial(fold, contender, seed) for fold, seed in folds for contender in contenders]
    results = tracked(workers.in_processes(_run_trial, by_name, trials), "folds", len(trials))
    facts = {name: with_baselines(labelled) for name, labelled in by_name.items()}
    parts: dict[str, list[pl.DataFrame]] = {name: [] for name in by_name}
    for fold, _ in folds:
        verdicts = [next(results) for _ in contenders]
        for name in verdicts[0]:
            parts[name].append(
                facts[name].filter(fold.test[name]).hstack([c for v in verdicts for c in v[name]])
            )
    if not any(parts.values()):
        raise EpipError("No fold has both positives and negatives to train on. Give more labels.")
    once = pl.col("weight") / len(seeds)
    return {name: pl.concat(frames).with_columns(once) for name, frames in parts.items() if frames}


@dataclass(frozen=True)
class _Trial:
    fold: Fold
    contender: Contender
    seed: int


def _run_trial(samples: Mapping[str, LabelledPairs], trial: _Trial) -> dict[str, pl.DataFrame]:
    train = [
        samples[name][rows & samples[name].pairs["label"].is_not_null().to_numpy()]
        for name, rows in trial.fold.train.items()
    ]
    train = [labelled for labelled in train if labelled.pairs["label"].n_unique() == 2]
    if not train:
        log.warning("a fold is left out, having no positives and negatives to train on")
        return {}
    test = {name: samples[name][rows] for name, rows in trial.fold.test.items() if np.any(rows)}
    return dict(
        zip(test, trial.contender.verdicts(train, list(test.values()), trial.seed), strict=True)
    )
