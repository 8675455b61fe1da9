"""The methods and rivals that `epip evaluate` trains and tests, behind one interface."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.errors import EpipError, unknown
from epip.evaluation import rivals
from epip.evaluation.splits import Split
from epip.labels.labelled import LabelledPairs
from epip.methods.model import Model
from epip.methods.paper.features import PaperFeatures
from epip.methods.paper.method import PaperMethod
from epip.methods.protocol import Method, Training
from epip.methods.registry import DEFAULT_METHOD, METHODS, scorer_for
from epip.pairs import Pairs
from epip.samples.assays import ASSAYS
from epip.samples.elements import expression_levels
from epip.samples.loaded import LoadedSample
from epip.seeds import random_for
from epip.trees.matrix import FeatureMatrix

Samples = Sequence[LabelledPairs]


class Contender(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def method(self) -> Method[Any]:
        """Whose pairs and labels are used if this contender comes first."""

    @property
    def inputs(self) -> frozenset[str]: ...

    def verdicts(self, train: Samples, test: Samples, seed: int) -> list[pl.DataFrame]:
        """For each test sample, the score and the call."""


@dataclass(frozen=True)
class Trained:
    """One of epip's own methods."""

    name: str
    method: Method[Any]
    order: int | None = None
    """Add the samples one at a time, in this one of many random orders."""

    @property
    def inputs(self) -> frozenset[str]:
        return self.method.inputs

    def verdicts(self, train: Samples, test: Samples, seed: int) -> list[pl.DataFrame]:
        feature_set = self.method.feature_sets[-1]
        training = Training(feature_set, seed, tested_on=[labelled.sample for labelled in test])
        steps = [train]
        if self.order is not None:
            steps = [
                [train[i]] for i in random_for(seed, "order", self.order).permutation(len(train))
            ]
        ensemble = None
        for samples in steps:
            ensemble = self.method.fit(samples, training, ensemble)
        model = Model(self.method.name, feature_set, {"contact": ensemble})
        return [model_verdicts(model, labelled, {"contact": self.name}) for labelled in test]


@dataclass(frozen=True)
class Rival:
    name: str
    features: Callable[[LoadedSample], Callable[[Pairs], FeatureMatrix]]
    fit: Callable[[Floats, Ints, int], rivals.Probability]
    inputs: frozenset[str] = frozenset(ASSAYS)
    method: Method[Any] = DEFAULT_METHOD

    def verdicts(self, train: Samples, test: Samples, seed: int) -> list[pl.DataFrame]:
        def rows(labelled: LabelledPairs) -> Floats:
            return labelled.matrix(self.features(labelled.sample)).values.T

        labels = np.concatenate([labelled.labels for labelled in train])
        probability = self.fit(np.concatenate(list(map(rows, train))), labels, seed)
        scores = map(probability, map(rows, test))
        return [
            pl.DataFrame({self.name: score, f"{self.name}_call": score > 0.5}) for score in scores
        ]


def _targetfinder(sample: LoadedSample) -> Callable[[Pairs], FeatureMatrix]:
    return partial(rivals.targetfinder_features, PaperFeatures.of(sample))


def _ripple(sample: LoadedSample) -> Callable[[Pairs], FeatureMatrix]:
    return partial(rivals.ripple_features, PaperFeatures.of(sample), expression_levels(sample))


_RIVALS: dict[str, Contender] = {
    "targetfinder": Rival("TargetFinder (reimplemented)", _targetfinder, rivals.fit_targetfinder),
    "ripple": Rival(
        "RIPPLE (reimplemented)",
        _ripple,
        rivals.fit_ripple,
        frozenset((*ASSAYS, "expression", "active_promoters")),
    ),
}


def choose_contenders(
    names: Sequence[str], trees: Sequence[int], orders: int, split: Split
) -> list[Contender]:
    """Those named, then the paper's method with other numbers of trees and in other orders."""
    if any(count < 1 for count in trees):
        raise EpipError("`trees` takes numbers of 1 or more.")
    # The paper's split hands over the 30% already, so its method is not to thin them again.
    paper = PaperMethod(share=1) if split.is_the_papers else PaperMethod()
    methods: dict[str, Method[Any]] = {**METHODS, paper.name: paper}
    known = {**{name: Trained(name, method) for name, method in methods.items()}, **_RIVALS}
    keys = [name.strip().lower() for name in names]
    for key in keys:
        if key not in known:
            raise unknown("method", key, known)
    chosen = [
        *(known[key] for key in keys),
        *(
            Trained(
                "paper" + f", {count} trees" * (count != paper.trees), replace(paper, trees=count)
            )
            for count in trees
        ),
        *(Trained(f"paper, order {order}", paper, order) for order in range(1, orders + 1)),
    ]
    return list(dict.fromkeys(chosen))


def model_verdicts(model: Model, labelled: LabelledPairs, names: Mapping[str, str]) -> pl.DataFrame:
    """The model's scores and calls, each target under its name in `names`."""
    scorer = scorer_for(model, labelled.sample)
    columns = [column for name in names.values() for column in (name, f"{name}_call")]

    def verdicts(pairs: Pairs) -> FeatureMatrix:
        found = scorer(pairs)
        return FeatureMatrix(
            tuple(columns),
            np.array([kind[target] for target in names for kind in (found.scores, found.calls)]),
        )

    found = labelled.matrix(verdicts)
    table = pl.DataFrame({column: found[column] for column in columns})
    return table.cast(dict.fromkeys(columns[1::2], pl.Boolean))
