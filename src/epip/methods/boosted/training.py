"""Fit and calibrate the boosted method's ensembles."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.errors import EpipError
from epip.intervals.overlaps import PLACE
from epip.labels import folds as folding
from epip.labels.labelled import LabelledPairs
from epip.labels.thinning import FOR_BOOSTING
from epip.methods.boosted.calibration import Calibration, calibrate
from epip.methods.boosted.dropout import Examples, TrainingPairs, draw_examples
from epip.methods.boosted.ensemble import BoostedEnsemble, Term
from epip.methods.boosted.features.catalogue import POSITIONAL
from epip.methods.boosted.features.inputs import (
    INPUTS,
    KINDS,
    NO_ASSAY,
    PRIORS,
    WITHOUT_PRIORS,
    least_inputs,
    supported_kinds,
    usable,
)
from epip.methods.boosted.features.sample_tracks import SampleTracks
from epip.methods.boosted.gating import Ground, with_gates
from epip.methods.protocol import Training
from epip.progress import log, tracked
from epip.samples.assays import ACTIVITY
from epip.samples.sample import name_key
from epip.trees import boosting

FEWEST_POSITIVES = 15
_MANY_POSITIVES = 1_500
_FOLDS = 3
_GATE_DRAWS = 36


def fit_term(
    examples: Examples,
    labels_from: str,
    settings: boosting.Boosting,
    seed: int,
    *,
    kinds: Iterable[str] = KINDS,
    features: tuple[str, ...] = POSITIONAL,
    corrects: BoostedEnsemble | None = None,
) -> Term:
    """With `corrects`, the term learns only what that ensemble gets wrong."""
    known = None if corrects is None else log_odds_of(corrects, examples)
    forest = boosting.fit_forest(examples.problem(features, known), settings, seed)
    samples = tuple(sorted(examples.about["sample"].unique()))
    return Term(forest, features, samples, labels_from, tuple(kinds))


def log_odds_of(ensemble: BoostedEnsemble, examples: Examples) -> Floats:
    log_odds = np.zeros(len(examples.rows))
    for kind in examples.about["kind"].unique():
        rows = (examples.about["kind"] == kind).to_numpy()
        log_odds[rows] = ensemble.log_odds(kind, examples.where(rows).matrix)
    return log_odds


def held_out_scores(
    ensemble: BoostedEnsemble, pairs: TrainingPairs, kinds: Collection[str]
) -> list[pl.DataFrame]:
    """What `calibrate` takes but for `fold`, with the sample cut down to each `kind` in turn."""
    own, frames = pairs.inputs, []
    facts = pairs.labelled.pairs.select("label", "weight", "distance")
    for kind in (kind for kind in supported_kinds(own) if kind in kinds):
        matrix = pairs.features(least_inputs(own, kind))
        expressed = ensemble.expressed(kind, matrix)
        log_odds = ensemble.log_odds(kind, matrix, expressed)
        support = ensemble.support(matrix, expressed)
        frames.append(facts.with_columns(kind=pl.lit(kind), log_odds=log_odds, support=support))
    return frames


def calibrations(
    folds: Iterable[Sequence[pl.DataFrame]], measured_on: str
) -> dict[str, Calibration]:
    """From each fold's `held_out_scores`."""
    frames = [f.with_columns(fold=number) for number, fold in enumerate(folds) for f in fold]
    by_kind = pl.concat(frames).partition_by("kind", as_dict=True) if frames else {}
    return {
        kind: calibrate(rows, measured_on)
        for kind in KINDS
        if (rows := by_kind.get((kind,))) is not None and rows["label"].n_unique() == 2
    }


@dataclass(frozen=True)
class _Fit:
    """All that the fit of one fold needs."""

    samples: Mapping[str, TrainingPairs]
    examples: Mapping[str, Examples]
    labels_from: str
    kinds: tuple[str, ...]
    settings: boosting.Boosting
    seed: int
    earlier: BoostedEnsemble | None

    def on(self, examples: Examples) -> BoostedEnsemble:
        term = fit_term(
            examples,
            self.labels_from,
            self.settings,
            self.seed,
            kinds=self.kinds,
            corrects=self.earlier,
        )
        return (self.earlier or BoostedEnsemble()).with_members([term])


def fit_boosted(
    labelled: Sequence[LabelledPairs], training: Training, earlier: BoostedEnsemble | None
) -> BoostedEnsemble:
    """A new term, and for each kind of input that it serves a calibration on held-out pairs."""
    seed, workers, labels_from = training.seed, training.workers, labelled[0].labels_from
    samples = {
        pairs.name: _as_seen_by(earlier, pairs.thinned(FOR_BOOSTING, seed), training.feature_set)
        for pairs in sorted(labelled, key=lambda pairs: pairs.name)
    }
    positives = sum(int(pairs.labelled.labels.sum()) for pairs in samples.values())
    if positives < FEWEST_POSITIVES:
        raise EpipError(
            f"Only {positives} positive pairs. Training needs at least {FEWEST_POSITIVES}."
        )
    kinds = _kinds_to_serve(samples.values(), training, earlier)
    drawn = workers.spread(_draw, (seed, kinds), list(samples.values()))
    examples = dict(zip(samples, tracked(drawn, "features", len(samples)), strict=True))
    settings = _settings(labelled[0].is_graded, positives, earlier)
    fit = _Fit(samples, examples, labels_from, kinds, settings, seed, earlier)
    folds, held_out = _calibration_folds(samples)
    results = workers.spread(_fit_fold, fit, [None, *folds])
    (ensemble, _), *tested = tracked(results, "training", len(folds) + 1)
    measured_on = f"{labels_from} labels of {', '.join(samples)}, {held_out} held out"
    if earlier and (again := set(map(name_key, samples)) & set(map(name_key, earlier.samples))):
        log.warning(
            "the model has learned from %s before, so its new figures are too hopeful",
            ", ".join(sorted(again)),
        )
        measured_on += " of the update only"
    measured = calibrations((scores for _, scores in tested), measured_on)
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
    kept = {
        name: calibration
        for name, calibration in ensemble.calibrations.items()
        if name.removesuffix(WITHOUT_PRIORS) not in measured
    }
    ensemble = replace(
        ensemble,
        members=(*members, replace(new, kinds=tuple(measured))),
        inputs=earlier.inputs if earlier else _inputs_of(samples.values()),
        calibrations={**kept, **measured},
    )
    grounds = [_ground(pairs) for pairs in samples.values()]
    # Evaluation scores every pair, so it has no use for a gate.
    gated = grounds if training.tested_on is None else []
    return with_gates(ensemble, gated, tuple(measured), _GATE_DRAWS, seed, workers)


def _ground(pairs: TrainingPairs) -> Ground:
    """Labels may cover few enhancers, so the sample's peaks are added."""
    sample = pairs.labelled.sample
    peaks = (sample.tracks[a] for a in ACTIVITY if a in sample.tracks)
    places = (table.select(PLACE) for table in (pairs.labelled.pairs, *islice(peaks, 1)))
    return Ground(sample, pl.concat(places).unique().sort(PLACE), pairs.feature_set)


def _as_seen_by(
    earlier: BoostedEnsemble | None, labelled: LabelledPairs, feature_set: str
) -> TrainingPairs:
    """A correction cannot teach a model a new assay, because the earlier forests never saw it."""
    pairs = TrainingPairs(labelled, feature_set)
    if earlier is None:
        return pairs
    if unseen := sorted(pairs.inputs - {*earlier.inputs, "genes", *PRIORS}):
        labelled.sample.journal.warn(
            f"the model was trained without {', '.join(unseen)}, so the update is too"
        )
    return replace(pairs, allowed=frozenset(earlier.inputs))


def _inputs_of(samples: Iterable[TrainingPairs]) -> tuple[str, ...]:
    seen = set[str]().union(*(pairs.inputs for pairs in samples))
    return tuple(name for name in INPUTS if name in seen)


def _kinds_to_serve(
    samples: Collection[TrainingPairs], training: Training, earlier: BoostedEnsemble | None
) -> tuple[str, ...]:
    supported = {kind for pairs in samples for kind in supported_kinds(pairs.inputs)}
    if training.tested_on is not None:
        seen = set(_inputs_of(samples))
        offers = (SampleTracks.of(s, training.feature_set).inputs for s in training.tested_on)
        choices = (supported_kinds(usable(inputs & seen)) for inputs in offers)
        supported = {NO_ASSAY, *(next(k for k in kinds if k in supported) for kinds in choices)}
    return tuple(kind for kind in (earlier.calibrations if earlier else KINDS) if kind in supported)


def _settings(
    is_graded: bool, positives: int, earlier: BoostedEnsemble | None
) -> boosting.Boosting:
    if earlier is not None:
        return boosting.CORRECTION
    if is_graded:
        return boosting.GRADED
    return boosting.MANY_POSITIVES if positives >= _MANY_POSITIVES else boosting.FEW_POSITIVES


def _draw(settings: tuple[int, tuple[str, ...]], pairs: TrainingPairs) -> Examples:
    return draw_examples(pairs, *settings)


def _calibration_folds(samples: Mapping[str, TrainingPairs]) -> tuple[list[folding.Fold], str]:
    tables = {name: pairs.labelled.pairs for name, pairs in samples.items()}
    if len(folding.positive_chromosomes(tables)) < 2:
        groups, held_out = folding.stretch_groups(tables, _FOLDS), "stretches of one chromosome"
    else:
        groups, held_out = folding.chromosome_groups(tables, _FOLDS), "chromosomes"
    folds = folding.group_folds(groups)
    # Richest first, so that each fold tests on a sample that supports many kinds.
    names = sorted(samples, key=lambda name: -len(samples[name].inputs))
    step = min(len(samples), len(folds))
    without = [
        folding.without_samples(fold, names[i % step :: step]) for i, fold in enumerate(folds)
    ]

    def kinds(side: Iterable[str]) -> set[str]:
        return {kind for name in side for kind in supported_kinds(samples[name].inputs)}

    # A fold that never saw an assay cannot calibrate a forest that did.
    if all(kinds(fold.test) <= kinds(fold.train) for fold in without):
        return without, f"{held_out} and samples"
    return folds, held_out


def _fit_fold(fit: _Fit, fold: folding.Fold | None) -> tuple[BoostedEnsemble, list[pl.DataFrame]]:
    """Fit on one side of a fold and score the other; without a fold, fit on everything."""
    if fold is None:
        return fit.on(Examples.joined(list(fit.examples.values()))), []
    examples = Examples.joined(
        [fit.examples[name].of_pairs(rows) for name, rows in fold.train.items()]
    )
    if examples.about["label"].n_unique() < 2:
        return BoostedEnsemble(), []
    ensemble = fit.on(examples)
    tested = (fit.samples[name][rows] for name, rows in fold.test.items())
    return ensemble, [
        frame for pairs in tested for frame in held_out_scores(ensemble, pairs, fit.kinds)
    ]
