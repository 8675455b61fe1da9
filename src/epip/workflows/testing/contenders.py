"""The methods that `epip evaluate` trains and tests, behind one interface."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.errors import unknown
from epip.evaluation import rivals
from epip.features.matrix import FeatureMatrix
from epip.model.adaboost import TREES
from epip.model.ensemble import Ensemble, Model
from epip.model.partitions import TRAINING_SHARE
from epip.model.seeds import random_for
from epip.pairs import Pairs
from epip.samples.elements import expression_levels
from epip.workflows.prediction.scoring import calls, scorer_for
from epip.workflows.runs.models import FEATURE_SETS
from epip.workflows.runs.workers import Workers
from epip.workflows.training.boosted import fit_boosted
from epip.workflows.training.lessons import Lesson
from epip.workflows.training.paper import fit_paper

METHODS = ("boosted", "paper", "targetfinder", "ripple")
_RIVALS = {"targetfinder": "TargetFinder (reimplemented)", "ripple": "RIPPLE (reimplemented)"}


@dataclass(frozen=True)
class Contender:
    method: str
    trees: int = TREES
    order: int | None = None
    """The paper's method, adding the samples one at a time in this one of many random orders."""
    share: float = TRAINING_SHARE

    @classmethod
    def of(cls, method: str) -> "Contender":
        if method.lower() not in METHODS:
            raise unknown("method", method, METHODS)
        return cls(method.lower())

    @property
    def name(self) -> str:
        if self.order is not None:
            return f"paper, order {self.order}"
        return _RIVALS.get(self.method, self.method) + f", {self.trees} trees" * (
            self.trees != TREES
        )

    def verdicts(
        self, train: Sequence[Lesson], test: Sequence[Lesson], seed: int
    ) -> list[pl.DataFrame]:
        """For each test lesson, this method's score and call."""
        if self.method in _RIVALS:
            return self._rival_verdicts(train, test, seed)
        if self.method == "paper":
            model = Model("paper", FEATURE_SETS["paper"], {"contact": self._fit_paper(train, seed)})
        else:
            views = [lesson.view for lesson in test]
            model = Model(
                "boosted",
                FEATURE_SETS["boosted"],
                {"contact": fit_boosted(train, seed, Workers(), tested_on=views)},
            )
        return [model_verdicts(model, lesson, {"contact": self.name}) for lesson in test]

    def _fit_paper(self, train: Sequence[Lesson], seed: int) -> Ensemble:
        fit = partial(fit_paper, seed=seed, workers=Workers(), share=self.share, trees=self.trees)
        if self.order is None:
            return fit(train)
        ensemble = Ensemble(())
        for index in random_for(seed, "order", self.order).permutation(len(train)):
            ensemble = fit([train[index]], earlier=ensemble)
        return ensemble

    def _rival_verdicts(
        self, train: Sequence[Lesson], test: Sequence[Lesson], seed: int
    ) -> list[pl.DataFrame]:
        def rows(lesson: Lesson) -> Floats:
            return lesson.features(self._rival_features(lesson)).values.T

        fit = rivals.fit_targetfinder if self.method == "targetfinder" else rivals.fit_ripple
        labels = np.concatenate([lesson.labels for lesson in train])
        probability = fit(np.concatenate([rows(lesson) for lesson in train]), labels, seed)
        scores = (probability(rows(lesson)) for lesson in test)
        return [
            pl.DataFrame({self.name: score, f"{self.name}_call": score > 0.5}) for score in scores
        ]

    def _rival_features(self, lesson: Lesson) -> Callable[[Pairs], FeatureMatrix]:
        evidence = lesson.evidence
        if self.method == "targetfinder":
            return partial(rivals.targetfinder_features, evidence.paper_features)
        levels = expression_levels(evidence.reference, evidence.sample)
        return partial(rivals.ripple_features, evidence.paper_features, levels)


def model_verdicts(model: Model, lesson: Lesson, names: Mapping[str, str]) -> pl.DataFrame:
    """The model's scores and calls for a lesson, each target under its name in `names`."""
    scorer = scorer_for(model, lesson.evidence)
    columns = [column for name in names.values() for column in (name, f"{name}_call")]

    def verdicts(pairs: Pairs) -> FeatureMatrix:
        scores = scorer(pairs)
        called = calls(scorer, pairs, scores)
        return FeatureMatrix(
            tuple(columns),
            np.array([kind[target] for target in names for kind in (scores, called)]),
        )

    found = lesson.features(verdicts)
    table = pl.DataFrame({column: found[column] for column in columns})
    return table.cast(dict.fromkeys(columns[1::2], pl.Boolean))
