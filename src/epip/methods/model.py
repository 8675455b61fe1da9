"""A model: for each thing that it scores, an ensemble of forests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Generic, Literal, Self, TypeVar

from epip.arrays import Floats
from epip.errors import unknown
from epip.trees.forest import Forest
from epip.trees.matrix import FeatureMatrix

Target = Literal["contact", "regulation"]
TARGETS = ("contact", "regulation")


@dataclass(frozen=True)
class Member:
    """One forest. Each method adds what it needs to combine them."""

    forest: Forest
    features: tuple[str, ...]
    samples: tuple[str, ...]
    labels: str
    """What it learned from."""

    def output(self, matrix: FeatureMatrix) -> Floats:
        return self.forest.predict(matrix.values, matrix.rows_of(self.features))

    def stored(self) -> dict[str, Any]:
        """Its entry in a model file's manifest."""
        entry = {name: value for name, value in vars(self).items() if name != "forest"}
        return {**entry, "trees": len(self.forest), "nodes": len(self.forest.feature)}

    @classmethod
    def restored(cls, entry: Mapping[str, Any], forest: Forest) -> Self:
        return cls(forest, **{field.name: entry[field.name] for field in fields(cls)[1:]})


M = TypeVar("M", bound=Member, covariant=True)


@dataclass(frozen=True)
class Ensemble(Generic[M]):
    members: tuple[M, ...] = ()

    @property
    def forests(self) -> list[Forest]:
        """All that it holds, in the order in which they are stored."""
        return [member.forest for member in self.members]

    @property
    def samples(self) -> list[str]:
        return sorted({sample for member in self.members for sample in member.samples})


@dataclass(frozen=True, repr=False)
class Model:
    """What `epip.train` returns and `epip.predict` takes. It never changes."""

    method: str
    feature_set: str
    """Names how peaks become features, so that later releases compute the same ones."""
    targets: Mapping[str, Any]
    """An ensemble of the method's own kind for `contact`, `regulation` or both."""
    history: Sequence[Mapping[str, Any]] = ()
    """The provenance record of its training and of each update."""

    def main_score(self, chosen: str | None = None) -> str:
        """The score that ranks links: touching is not regulating, so `regulation` if it has one."""
        if chosen is not None and chosen not in self.targets:
            raise unknown("score", chosen, self.targets)
        return chosen or ("regulation" if "regulation" in self.targets else "contact")

    def only(self, score: str) -> "Model":
        """Without its other score."""
        return replace(self, targets={score: self.targets[self.main_score(score)]})

    def __repr__(self) -> str:
        parts = (
            f"{name}: {len(ensemble.members)} members" for name, ensemble in self.targets.items()
        )
        return f"<epip.Model, {self.method}; {'; '.join(parts)}>"
