"""The boosted method's ensemble: a weighted sum of forests, calibrated for each kind of input."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from epip.arrays import Floats
from epip.methods.boosted.calibration import Calibration
from epip.methods.model import Ensemble, Member
from epip.trees.matrix import FeatureMatrix


@dataclass(frozen=True)
class Term(Member):
    """One term of the sum."""

    kinds: tuple[str, ...]
    """The kinds of input that it serves."""
    weight: float = 1.0


@dataclass(frozen=True)
class BoostedEnsemble(Ensemble[Term]):
    inputs: tuple[str, ...] = ()
    """Those seen in training. Others are hidden from it."""
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)
    """One for each kind of input that it can score."""

    def with_members(self, members: Iterable[Term]) -> "BoostedEnsemble":
        return replace(self, members=(*self.members, *members))

    def serving(self, kind: str) -> list[Term]:
        return [member for member in self.members if kind in member.kinds]

    def features(self, kind: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for term in self.serving(kind) for name in term.features))

    def log_odds(self, kind: str, matrix: FeatureMatrix) -> Floats:
        outputs = (term.weight * term.output(matrix) for term in self.serving(kind))
        return sum(outputs, np.zeros(matrix.values.shape[1]))
