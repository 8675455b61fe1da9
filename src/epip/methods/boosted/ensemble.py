"""The boosted method's ensemble: a weighted sum of forests, calibrated for each kind of input."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from epip.arrays import Bools, Floats, Ints
from epip.methods.boosted.calibration import Calibration, logistic
from epip.methods.boosted.features.evidence import AT_PEAK, ENRICHMENT, HAS_RNA, IN_LOOP
from epip.methods.boosted.features.inputs import PRIORS, WITHOUT_PRIORS, InputSet
from epip.methods.model import Ensemble, Member
from epip.trees.forest import Forest
from epip.trees.matrix import FeatureMatrix

_LEAST_CHANCE = 1e-3


@dataclass(frozen=True)
class Term(Member):
    """One term of the sum."""

    kinds: tuple[str, ...]
    """The kinds of input that it serves."""
    weight: float = 1.0
    needs: tuple[str, ...] = ()
    """It counts only for pairs that have these features..."""
    lacks: tuple[str, ...] = ()
    """...and not these."""

    @property
    def reads(self) -> tuple[str, ...]:
        return (*self.features, *self.needs, *self.lacks)

    @property
    def is_measured(self) -> bool:
        """It reads the sample's own loops or map, and not its peaks."""
        return {IN_LOOP.name, ENRICHMENT.name}.issuperset(self.features)

    def applies(self, matrix: FeatureMatrix) -> Bools:
        missing = np.isnan(matrix.values[matrix.rows_of((*self.needs, *self.lacks))])
        count = len(self.needs)
        return np.asarray(~missing[:count].any(axis=0) & missing[count:].all(axis=0))

    def log_odds(self, matrix: FeatureMatrix) -> Floats:
        applies = self.applies(matrix)
        if applies.all():
            return self.weight * self.output(matrix)
        found = np.zeros(len(applies))
        if applies.any():
            found[applies] = self.weight * self.output(matrix.of_pairs(applies))
        return found


@dataclass(frozen=True)
class Gate(Member):
    """A small forest on a few features, which guesses a pair's `Calibration.lead`."""

    margins: Mapping[str, float]
    """For each kind of input that it serves, how far too low a guess may be."""
    ceilings: Mapping[str, float]
    """A pair with more than this of a feature always passes."""

    @property
    def reads(self) -> tuple[str, ...]:
        return (*self.features, *self.ceilings)

    def passes(self, matrix: FeatureMatrix, least: Floats | float) -> Bools:
        found = np.asarray(self.output(matrix) >= least)
        for name, ceiling in self.ceilings.items():
            found |= matrix[name] > ceiling
        return found


@dataclass(frozen=True)
class BoostedEnsemble(Ensemble[Term]):
    inputs: tuple[str, ...] = ()
    """Those seen in training. Others are hidden from it."""
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)
    """One for each kind of input that it can score."""
    expression: tuple[Term, ...] = ()
    """Their sum is the log odds that the gene is expressed."""
    silent_below: float = 0.0
    """Under this chance of being expressed, a link's odds fall in proportion."""
    needs_peak: bool = False
    """A region away from the sample's peaks is closed, and has no link called."""
    species: str | None = None
    """What it learned from, where that is known."""
    gates: tuple[Gate, ...] = ()
    """A pair is worth scoring if it passes each of those for its kind, the cheapest first."""

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.members, *self.expression)

    @property
    def forests(self) -> list[Forest]:
        return [member.forest for member in (*self.terms, *self.gates)]

    def with_members(self, members: Iterable[Term]) -> "BoostedEnsemble":
        return replace(self, members=(*self.members, *members))

    def serving(self, kind: str) -> list[Term]:
        return [member for member in self.members if kind in member.kinds]

    def calibration_name(self, kind: str, inputs: InputSet) -> str:
        has_own = not inputs.issuperset(PRIORS) and kind + WITHOUT_PRIORS in self.calibrations
        return kind + WITHOUT_PRIORS * has_own

    def gene_features(self, kind: str) -> tuple[str, ...]:
        """Those that `expressed` reads."""
        names = (name for term in self.expression if kind in term.kinds for name in term.reads)
        return tuple(dict.fromkeys((*names, *[HAS_RNA.name] * bool(self.expression))))

    def features(self, kind: str) -> tuple[str, ...]:
        terms = (term for term in self.terms if kind in term.kinds)
        names = (name for term in terms for name in term.reads)
        read = [HAS_RNA.name] * bool(self.expression) + [AT_PEAK.name] * self.needs_peak
        return tuple(dict.fromkeys((*names, *read)))

    def expressed(self, kind: str, matrix: FeatureMatrix, gene: Ints | None = None) -> Floats:
        """The chance for each pair's gene: 0 or 1 by its RNA, and NaN if nothing tells.

        `gene` numbers the pairs' genes, so that each is worked out once.
        """
        if not self.expression:
            return np.full(matrix.pair_count, np.nan, np.float32)
        if gene is not None:
            _, first, gene = np.unique(gene, return_index=True, return_inverse=True)
            return self.expressed(kind, matrix.of_pairs(first))[gene]
        measured = matrix[HAS_RNA.name]
        terms = [term.log_odds(matrix) for term in self.expression if kind in term.kinds]
        return (
            np.where(np.isnan(measured), logistic(np.sum(terms, axis=0)), measured)
            if terms
            else measured
        )

    def silencing(self, expressed: Floats) -> Floats:
        """The log odds that a link loses for the doubt about its gene."""
        if not self.silent_below:
            return np.zeros(len(expressed))
        share = np.nan_to_num(expressed, nan=1) / self.silent_below
        return np.asarray(np.log(np.clip(share, _LEAST_CHANCE, 1)))

    def support(self, matrix: FeatureMatrix, expressed: Floats) -> Floats:
        """From 0 to 1: how far the gene is expressed and the site open.

        Screens test only such pairs. So a link is called if its score times this is high enough.
        """
        is_closed = matrix[AT_PEAK.name] == 0 if self.needs_peak else False
        return np.where(is_closed, 0, np.nan_to_num(expressed, nan=1)).astype(np.float32)

    def log_odds(self, kind: str, matrix: FeatureMatrix, expressed: Floats | None = None) -> Floats:
        if expressed is None:
            expressed = self.expressed(kind, matrix)
        terms = (term.log_odds(matrix) for term in self.serving(kind))
        return sum(terms, self.silencing(expressed))
