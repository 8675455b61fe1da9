"""Fit the gates that spare hopeless pairs the full model. They learn from it, not from labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats
from epip.execution.workers import Workers
from epip.intervals.overlaps import PLACE, by_chromosome
from epip.methods.boosted.calibration import NO_CALLS
from epip.methods.boosted.dropout import with_extras
from epip.methods.boosted.ensemble import BoostedEnsemble, Gate
from epip.methods.boosted.features.catalogue import feature_matrix
from epip.methods.boosted.features.inputs import PRIORS, InputSet, supported_kinds, usable
from epip.methods.boosted.features.sample_tracks import SampleTracks
from epip.pairs import MAX_DISTANCE, NearbyPairs, Pairs
from epip.samples.loaded import LoadedSample
from epip.seeds import random_for
from epip.trees import boosting

# How many features each gate may read, and its trees.
_STAGES = (
    (6, boosting.Boosting(trees=12, leaves=16, rate=0.6, min_rows=20, feature_share=1)),
    (24, boosting.Boosting(trees=60, leaves=16, rate=0.4, min_rows=20, feature_share=1)),
)
_CHOOSING = boosting.Boosting(trees=40, leaves=16, rate=0.5, min_rows=20, feature_share=1)
# Makes a gate learn the rare ways to a high score.
_CAUTION = 30
# Trees cannot guess beyond what they saw, and two very active places, such as the clusters of
# histone genes, may score high without any anchor. So no gate judges the top of this feature.
_UNJUDGED = "activity_25kb_weaker"
_UNJUDGED_SHARE = 0.02
_PAIRS_PER_DRAW = 12_000
_FEWEST_DRAWS = 2
# With less, nothing is known of other genomes' pairs, so a model gets no gate.
_FEWEST_ENHANCERS, _FEWEST_PAIRS = 1_000, 1_000
# Stretches of this length are learned from and set the margins, by turns.
_STRETCH = 1_000_000
# Outside these, only the side of the threshold matters.
_LEADS = (-7, 2)
# Pairs are learned from in proportion to this power of their odds, as few come near a call.
_FOCUS = 0.7
_KEPT_OF_A_DRAW = 0.1
# Calls are too rare to set a margin by, so pairs that nearly are calls stand in.
_NEARLY_CALLED = -1.0
_BEST_SHARE = 0.01
_COVERED = 0.999
_SAFETY = 1.15
_WITHOUT_PRIORS_SHARE = 0.25


@dataclass(frozen=True)
class Ground:
    """Where pairs are drawn from: these enhancers of a sample, with every gene in reach."""

    sample: LoadedSample
    enhancers: pl.DataFrame
    feature_set: str

    @property
    def tracks(self) -> SampleTracks:
        return SampleTracks.of(self.sample, self.feature_set)


@dataclass(frozen=True)
class _Draw:
    ground: Ground
    pairs: Pairs
    inputs: InputSet
    kind: str
    sets_margin: bool
    """Otherwise it is learned from."""


def with_gates(
    ensemble: BoostedEnsemble,
    grounds: Sequence[Ground],
    kinds: Sequence[str],
    draws: int,
    seed: int,
    workers: Workers,
) -> BoostedEnsemble:
    """With new gates for these kinds, from about `draws` batches of pairs in all."""
    older = (
        replace(gate, margins={k: m for k, m in gate.margins.items() if k not in kinds})
        for gate in ensemble.gates
    )
    ensemble = replace(ensemble, gates=tuple(gate for gate in older if gate.margins))
    # By turns, so that the share of a kind that needs no gate goes to the others.
    turns = zip_longest(*(_draws(ensemble, grounds, kind, seed) for kind in kinds))
    endless = (draw for turn in turns for draw in turn if draw)
    planned = list(islice(endless, max(draws, _FEWEST_DRAWS * len(kinds))))
    if not planned or sum(len(ground.enhancers) for ground in grounds) < _FEWEST_ENHANCERS:
        return ensemble
    terms = (t for kind in kinds for t in ensemble.serving(kind) if not t.is_measured)
    names = tuple(dict.fromkeys((_UNJUDGED, *(name for term in terms for name in term.reads))))
    scored = list(workers.map(lambda draw: _scored(ensemble, draw, names, seed), planned))
    rows, lead, usual = (np.concatenate(parts) for parts in zip(*scored, strict=True))
    counts = [len(own) for _, own, _ in scored]
    ceilings = {_UNJUDGED: float(np.quantile(usual, 1 - _UNJUDGED_SHARE))} if len(usual) else {}
    kind = np.repeat([draw.kind for draw in planned], counts)
    held_out = np.repeat([draw.sets_margin for draw in planned], counts)
    if min(held_out.sum(), (~held_out).sum()) < _FEWEST_PAIRS:
        return ensemble
    learned = rows[~held_out], np.clip(lead[~held_out], *_LEADS)
    telling = boosting.most_telling(_problem(*learned), _CHOOSING, seed)
    samples, gates = tuple(sorted({ground.sample.name for ground in grounds})), []
    for count, settings in _STAGES:
        read = telling[:count]
        forest = boosting.fit_forest(_problem(learned[0][:, read], learned[1]), settings, seed)
        short = np.minimum(lead[held_out], 0) - forest.predict(rows[held_out][:, read].T)
        features = tuple(names[at] for at in read)
        margins = _margins(short, kind[held_out])
        gates.append(Gate(forest, features, samples, "scores", margins, ceilings))
    return replace(ensemble, gates=(*ensemble.gates, *gates))


def _draws(
    ensemble: BoostedEnsemble, grounds: Sequence[Ground], kind: str, seed: int
) -> Iterator[_Draw]:
    """Without end, each from one chromosome of one sample; none if the kind needs no gate."""
    known, random = ensemble.calibrations[kind], random_for(seed, kind, "gate")
    offers = [(g, usable(g.tracks.inputs & set(ensemble.inputs))) for g in grounds]
    places = [
        (ground, own, enhancers, promoters)
        for ground, own in offers
        if kind in supported_kinds(own)
        for chrom, enhancers in by_chromosome(ground.enhancers.select(PLACE)).items()
        if (promoters := ground.sample.reference.promoters_by_chromosome.get(chrom)) is not None
    ]
    if not (places and known.slope > 0 and 0 < known.threshold < NO_CALLS):
        return
    sizes, sets_margin = np.array([len(place[2]) for place in places]), False
    while True:
        ground, own, enhancers, promoters = places[
            random.choice(len(places), p=sizes / sizes.sum())
        ]
        inputs = with_extras(own, kind, random)
        if random.random() < _WITHOUT_PRIORS_SHARE:
            inputs -= set(PRIORS[random.integers(2) :])
        half = enhancers.filter(pl.col("start") // _STRETCH % 2 == int(sets_margin))
        pairs = _some_pairs(half, promoters, random) if len(half) else Pairs.none()
        yield _Draw(ground, pairs, inputs, kind, sets_margin)
        sets_margin = not sets_margin


def _some_pairs(
    enhancers: pl.DataFrame, promoters: pl.DataFrame, random: np.random.Generator
) -> Pairs:
    def pairs_of(count: int) -> NearbyPairs:
        rows = np.sort(random.choice(len(enhancers), min(count, len(enhancers)), replace=False))
        return NearbyPairs.of(enhancers[rows], promoters, promoters, (0, MAX_DISTANCE)).for_gating()

    tried = 20
    each = max(pairs_of(tried).most_pairs / tried, 1)
    return next(pairs_of(int(_PAIRS_PER_DRAW / each) + 1).blocks())


def _scored(
    ensemble: BoostedEnsemble, draw: _Draw, names: tuple[str, ...], seed: int
) -> tuple[Floats, Floats, Floats]:
    """The features and the lead of the pairs that are worth keeping; `_UNJUDGED` of all."""
    if not len(draw.pairs):
        return np.zeros((0, len(names)), np.float32), np.zeros(0), np.zeros(0)
    matrix = feature_matrix(draw.ground.tracks.block(draw.pairs, draw.inputs), names)
    terms = (term for term in ensemble.serving(draw.kind) if not term.is_measured)
    calibration = ensemble.calibrations[ensemble.calibration_name(draw.kind, draw.inputs)]
    if not (calibration.slope > 0 and 0 < calibration.threshold < NO_CALLS):
        calibration = ensemble.calibrations[draw.kind]
    lead = calibration.lead(np.sum([term.log_odds(matrix) for term in terms], axis=0))
    kept = _the_best(lead) if draw.sets_margin else _favouring_the_best(lead, seed)
    return matrix.values[:, kept].T, lead[kept], matrix[_UNJUDGED][~np.isnan(matrix[_UNJUDGED])]


def _the_best(lead: Floats) -> Bools:
    return np.asarray(lead >= min(_NEARLY_CALLED, float(np.quantile(lead, 1 - _BEST_SHARE))))


def _favouring_the_best(lead: Floats, seed: int) -> Bools:
    chance = np.exp(_FOCUS * np.clip(lead, _LEADS[0] + 2, 0))
    chance *= _KEPT_OF_A_DRAW / chance.mean()
    return np.asarray(random_for(seed, len(lead), "kept").random(len(lead)) < chance)


def _problem(rows: Floats, lead: Floats) -> boosting.Problem:
    ones, directions = np.ones(len(lead)), [0] * rows.shape[1]
    return boosting.Problem(rows, lead, ones, 0 * ones, directions, caution=_CAUTION)


def _margins(shortfall: Floats, kind: np.ndarray) -> dict[str, float]:
    """A kind with few pairs could be lucky, so none gets less than all together need."""
    least = max(float(np.quantile(shortfall, _COVERED)), 0.0)
    return {
        str(name): _SAFETY * max(float(np.quantile(shortfall[kind == name], _COVERED)), least)
        for name in np.unique(kind)
    }
