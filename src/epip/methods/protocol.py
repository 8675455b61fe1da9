"""What a method must offer. Nothing outside a method's own package asks which one it is."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats
from epip.dataset.candidates import PairRule
from epip.execution.workers import Workers
from epip.labels.labelled import LabelledPairs
from epip.labels.thinning import Quota
from epip.methods.model import Model
from epip.pairs import Pairs
from epip.samples.loaded import LoadedSample
from epip.samples.sample import Sample
from epip.trees.forest import Forest

E = TypeVar("E")


@dataclass(frozen=True)
class Expected:
    """The held-out accuracy of a score's calls, for the kind of input that a sample is."""

    kind: str
    precision: float
    recall: float
    measured_on: str


@dataclass(frozen=True)
class Training:
    feature_set: str
    seed: int = 0
    workers: Workers = field(default_factory=Workers)
    tested_on: Sequence[LoadedSample] | None = None
    """If these are all that will be scored, a method may skip what they do not need."""


@dataclass(frozen=True)
class Verdicts:
    """What a model makes of a block of pairs."""

    scores: dict[str, Floats]
    calls: dict[str, Bools]
    expressed: Floats | None = None
    """The chance that each pair's gene is expressed, if the model estimates it."""

    @property
    def called(self) -> Bools:
        """By any score."""
        return np.asarray(np.any(list(self.calls.values()), axis=0))


class Scorer(Protocol):
    """A model, ready to score one sample's pairs."""

    def __call__(self, pairs: Pairs) -> Verdicts: ...

    def hopeful(self, pairs: Pairs, reach: float = 0.0) -> Bools:
        """Cheaply, the pairs that some score may call.

        With `reach`, also those that seem to fall short of a threshold by no more log odds.
        """

    def thresholds(self, chrom: str | None = None) -> dict[str, float]:
        """From which each score calls a link to an expressed gene."""

    def announce(self, chromosomes: Collection[str]) -> None:
        """Say, in the sample's journal, what is used on these, what is not, and what to expect."""

    def expected(self) -> Mapping[str, Expected]:
        """For the scores whose accuracy the model knows."""

    def explain(self, pairs: Pairs, score: str) -> dict[str, Floats]:
        """Log odds that add up to the score's: `baseline`, then each kind of evidence."""


class Method(Protocol[E]):
    """`E` is the method's kind of ensemble."""

    @property
    def name(self) -> str: ...

    @property
    def pair_rule(self) -> PairRule: ...

    @property
    def feature_sets(self) -> Sequence[str]:
        """Those that it can compute. New models get the last."""

    @property
    def inputs(self) -> frozenset[str]:
        """The roles of files, and the optional arguments, that its features read."""

    @property
    def matrix_labels(self) -> str:
        """Its usual rule for labels from a contact matrix."""

    @property
    def quota(self) -> Quota:
        """How many labelled pairs of a sample it trains on."""

    @property
    def libraries(self) -> Sequence[str]:
        """Those of the `train` extra that `fit` needs."""

    def evidence(self, model: Model) -> frozenset[str]:
        """The roles of files besides `inputs` that this model's scores heed."""

    def feature_columns(
        self, sample: LoadedSample, among: Sequence[Sample]
    ) -> Callable[[Pairs], pl.DataFrame]:
        """The table of `epip features`, with the same columns for all of `among`."""

    def fit(self, labelled: Sequence[LabelledPairs], training: Training, earlier: E | None) -> E:
        """With `earlier`, that ensemble with members added."""

    def scorer(self, model: Model, sample: LoadedSample) -> Scorer: ...

    def describe(self, model: Model) -> pl.DataFrame:
        """The table of `epip info`."""

    def stored(self, ensemble: E) -> dict[str, Any]:
        """The ensemble's entry in a model file's manifest."""

    def restored(self, entry: Mapping[str, Any], forests: Sequence[Forest]) -> E:
        """The reverse. It raises ValueError for an entry that could not be scored with."""
