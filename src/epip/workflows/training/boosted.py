"""Fit and calibrate the boosted method's ensembles."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.errors import EpipError
from epip.evaluation import splits
from epip.features.context import feature_names, positional_features
from epip.features.views import INPUTS, KINDS, NO_ASSAY, View, least_view, supported_kinds, usable
from epip.model import boosting
from epip.model.calibration import Calibration, calibrate
from epip.model.ensemble import Ensemble, Member
from epip.progress import log, tracked
from epip.samples.sample import name_key
from epip.workflows.runs.workers import Workers
from epip.workflows.training.dropout import Examples, draw_examples, features_with
from epip.workflows.training.lessons import Lesson
from epip.workflows.training.thinning import FOR_BOOSTING

FEWEST_POSITIVES = 15
_MANY_POSITIVES = 1_500
_FOLDS = 3


def fit_member(
    examples: Examples,
    labels_from: str,
    settings: boosting.Boosting,
    seed: int,
    *,
    kinds: Iterable[str] = KINDS,
    corrects: Ensemble | None = None,
) -> Member:
    """With `corrects`, the member learns only what that ensemble gets wrong."""
    known = None if corrects is None else log_odds_of(corrects, examples)
    forest = boosting.fit_boosted(examples.problem(positional_features(), known), settings, seed)
    samples = tuple(sorted(examples.about["sample"].unique()))
    return Member(forest, positional_features(), samples, labels_from, kinds=tuple(kinds))


def log_odds_of(ensemble: Ensemble, examples: Examples) -> Floats:
    log_odds = np.zeros(len(examples.rows))
    for kind in examples.about["kind"].unique():
        rows = (examples.about["kind"] == kind).to_numpy()
        log_odds[rows] = ensemble.log_odds(kind, feature_names(), examples.rows[rows].T)
    return log_odds


def held_out_scores(
    ensemble: Ensemble, lesson: Lesson, kinds: Collection[str]
) -> list[pl.DataFrame]:
    """`kind log_odds label weight distance`, with the lesson cut down to each kind in turn."""
    own = lesson.view
    facts = lesson.pairs.select("label", "weight", "distance")
    return [
        facts.with_columns(
            kind=pl.lit(kind),
            log_odds=ensemble.log_odds(
                kind, feature_names(), features_with(lesson, least_view(own, kind))
            ),
        )
        for kind in supported_kinds(own)
        if kind in kinds
    ]


def calibrations(scores: Sequence[pl.DataFrame], measured_on: str) -> dict[str, Calibration]:
    by_kind = pl.concat(scores).partition_by("kind", as_dict=True) if scores else {}
    measured = {}
    for kind in KINDS:
        if (rows := by_kind.get((kind,))) is not None and rows["label"].n_unique() == 2:
            log_odds, label, weight, distance = (
                rows[name].to_numpy() for name in ("log_odds", "label", "weight", "distance")
            )
            measured[kind] = calibrate(log_odds, label, weight, distance, measured_on)
    return measured


def inputs_of(lessons: Iterable[Lesson]) -> tuple[str, ...]:
    seen = set[str]().union(*(lesson.view for lesson in lessons))
    return tuple(name for name in INPUTS if name in seen)


@dataclass(frozen=True)
class _Course:
    """All that the fit of one fold needs."""

    lessons: Mapping[str, Lesson]
    examples: Mapping[str, Examples]
    kinds: tuple[str, ...]
    settings: boosting.Boosting
    seed: int
    earlier: Ensemble | None

    def fit(self, examples: Examples) -> Ensemble:
        labels_from = next(iter(self.lessons.values())).labels_from
        member = fit_member(
            examples, labels_from, self.settings, self.seed, kinds=self.kinds, corrects=self.earlier
        )
        return (self.earlier or Ensemble(())).with_members([member])


def fit_boosted(
    lessons: Sequence[Lesson],
    seed: int,
    workers: Workers,
    earlier: Ensemble | None = None,
    tested_on: Iterable[View] | None = None,
) -> Ensemble:
    """A new member, and for each kind of input that it serves a calibration on held-out pairs.

    With `tested_on`, it serves only the kinds that those views will need, which saves time.
    """
    if earlier is not None:
        lessons = [_as_seen_by(earlier, lesson) for lesson in lessons]
    in_order = sorted(lessons, key=lambda lesson: lesson.name)
    thinned = {lesson.name: lesson.thinned(FOR_BOOSTING, seed) for lesson in in_order}
    positives = sum(int(lesson.labels.sum()) for lesson in thinned.values())
    if positives < FEWEST_POSITIVES:
        raise EpipError(
            f"Only {positives} positive pairs. Training needs at least {FEWEST_POSITIVES}."
        )
    supported = {kind for lesson in lessons for kind in supported_kinds(lesson.view)}
    if tested_on is not None:
        seen = set(inputs_of(lessons))
        choices = (supported_kinds(usable(view & seen)) for view in tested_on)
        supported = {NO_ASSAY, *(next(k for k in kinds if k in supported) for kinds in choices)}
    kinds = tuple(
        kind for kind in (earlier.calibrations if earlier else KINDS) if kind in supported
    )
    drawn = workers.spread(_draw, (seed, kinds), list(thinned.values()))
    course = _Course(
        thinned,
        dict(zip(thinned, tracked(drawn, "features", len(thinned)), strict=True)),
        kinds,
        _settings(lessons, positives, earlier),
        seed,
        earlier,
    )
    folds, held_out = _calibration_folds(thinned)
    results = workers.spread(_fit_fold, course, [None, *folds])
    (ensemble, _), *tested = tracked(results, "training", len(folds) + 1)
    measured_on = f"{lessons[0].labels_from} labels of {', '.join(thinned)}, {held_out} held out"
    if earlier and (again := set(map(name_key, thinned)) & set(map(name_key, earlier.samples))):
        log.warning(
            "the model has learned from %s before, so its new figures are too hopeful",
            ", ".join(sorted(again)),
        )
        measured_on += " of the update only"
    measured = calibrations([frame for _, scores in tested for frame in scores], measured_on)
    if not measured:
        raise EpipError("The positives lie too close together to hold any out. Give more labels.")
    learned = {kind: found for kind, found in measured.items() if found.slope > 0}
    if earlier and not learned:
        raise EpipError(
            "On held-out pairs these labels make the model no better than chance, so it is "
            "left as it was. Check the labels."
        )
    measured = learned if earlier else measured
    # A kind that could not be measured keeps the scores that it had.
    *members, new = ensemble.members
    return Ensemble(
        (*members, replace(new, kinds=tuple(measured))),
        earlier.inputs if earlier else inputs_of(lessons),
        {**ensemble.calibrations, **measured},
    )


def _as_seen_by(earlier: Ensemble, lesson: Lesson) -> Lesson:
    """A correction cannot teach a model a new assay, because the earlier forests never saw it."""
    if unseen := sorted(lesson.view - {*earlier.inputs, "genes"}):
        lesson.evidence.journal.warn(
            f"the model was trained without {', '.join(unseen)}, so the update is too"
        )
    return replace(lesson, allowed=frozenset(earlier.inputs))


def _settings(
    lessons: Sequence[Lesson], positives: int, earlier: Ensemble | None
) -> boosting.Boosting:
    if earlier is not None:
        return boosting.CORRECTION
    if lessons[0].is_graded:
        return boosting.GRADED
    return boosting.MANY_POSITIVES if positives >= _MANY_POSITIVES else boosting.FEW_POSITIVES


def _draw(settings: tuple[int, tuple[str, ...]], lesson: Lesson) -> Examples:
    return draw_examples(lesson, *settings)


def _calibration_folds(lessons: Mapping[str, Lesson]) -> tuple[list[splits.Fold], str]:
    tables = {name: lesson.pairs for name, lesson in lessons.items()}
    if len(splits.positive_chromosomes(tables)) < 2:
        folds, held_out = (
            splits.group_folds(splits.stretch_groups(tables, _FOLDS)),
            "stretches of one chromosome",
        )
    else:
        folds, held_out = (
            splits.group_folds(splits.chromosome_groups(tables, _FOLDS)),
            "chromosomes",
        )
    # Richest first, so that each fold tests on a sample that supports many kinds.
    names = sorted(lessons, key=lambda name: -len(lessons[name].view))
    step = min(len(lessons), len(folds))
    without = [
        splits.without_samples(fold, names[i % step :: step]) for i, fold in enumerate(folds)
    ]

    def kinds(side: Iterable[str]) -> set[str]:
        return {kind for name in side for kind in supported_kinds(lessons[name].view)}

    # A fold that never saw an assay cannot calibrate a forest that did.
    if all(kinds(fold.test) <= kinds(fold.train) for fold in without):
        return without, f"{held_out} and samples"
    return folds, held_out


def _fit_fold(course: _Course, fold: splits.Fold | None) -> tuple[Ensemble, list[pl.DataFrame]]:
    """Fit on one side of a fold and score the other; without a fold, fit on everything."""
    if fold is None:
        return course.fit(Examples.joined(list(course.examples.values()))), []
    parts = [course.examples[name].of_pairs(rows) for name, rows in fold.train.items()]
    examples = Examples.joined(parts)
    if examples.about["label"].n_unique() < 2:
        return Ensemble(()), []
    ensemble = course.fit(examples)
    tested = (course.lessons[name][rows] for name, rows in fold.test.items())
    return ensemble, [
        frame for lesson in tested for frame in held_out_scores(ensemble, lesson, course.kinds)
    ]
