"""A model: for each thing that it scores, an ensemble of forests."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from epip.arrays import Floats
from epip.model.calibration import Calibration
from epip.model.forest import Forest

Method = Literal["boosted", "paper"]
TARGETS = ("contact", "regulation")
MAJORITY = 0.5


@dataclass(frozen=True)
class Member:
    forest: Forest
    features: tuple[str, ...]
    """In the paper's method, this is the member's partition."""
    samples: tuple[str, ...]
    labels: str
    """What it learned from."""
    balance: int | None = None
    """The paper's method: negatives for each positive, 1 or 10."""
    kinds: tuple[str, ...] = ()
    """The boosted method: the kinds of input that it serves."""
    weight: float = 1.0

    def output(self, names: Sequence[str], values: Floats) -> Floats:
        """`values` has a row for each of `names` and a column for each pair."""
        return self.weight * self.forest.predict(values, self.rows_in(names))

    def rows_in(self, names: Sequence[str]) -> list[int]:
        rows = {name: row for row, name in enumerate(names)}
        return [rows[name] for name in self.features]


@dataclass(frozen=True)
class Ensemble:
    members: tuple[Member, ...]
    inputs: tuple[str, ...] = ()
    """The boosted method: the inputs seen in training. Others are hidden from it."""
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)
    """The boosted method: one for each kind of input that it can score."""

    @property
    def samples(self) -> list[str]:
        return sorted({sample for member in self.members for sample in member.samples})

    def with_members(self, members: Iterable[Member]) -> "Ensemble":
        return replace(self, members=(*self.members, *members))

    def serving(self, kind: str) -> list[Member]:
        return [member for member in self.members if kind in member.kinds]

    def log_odds(self, kind: str, names: Sequence[str], values: Floats) -> Floats:
        """The boosted method: the sum over the members that serve this kind of input."""
        outputs = (member.output(names, values) for member in self.serving(kind))
        return sum(outputs, np.zeros(values.shape[1]))

    def partitions(self, names: Iterable[str] | None = None) -> list[tuple[str, ...]]:
        """The paper's method: all partitions, or those that these features support."""
        found = sorted({member.features for member in self.members}, key=lambda p: (len(p), p))
        return found if names is None else list(filter(set(names).issuperset, found))

    def vote(self, names: Sequence[str], values: Floats) -> Floats:
        """The paper's method: a score above `MAJORITY` exactly when the pair is called.

        Members vote within a partition, and partitions by majority: their median is above a half
        when most of them are, and settles a tie by confidence. Either balance can make the call.
        The score is the mean of the call and of all the partitions' votes, which ranks the pairs.
        """
        supported = set(self.partitions(names))
        votes: dict[int | None, dict[tuple[str, ...], list[Member]]] = defaultdict(
            lambda: defaultdict(list)
        )
        # A fixed order of addition keeps the result the same for any order of training.
        for member in sorted(self.members, key=lambda m: (m.features, m.samples)):
            if member.features in supported:
                votes[member.balance][member.features].append(member)

        def mean(members: list[Member]) -> Floats:
            return np.asarray(sum(m.output(names, values) for m in members) / len(members))

        shares = [np.array(list(map(mean, groups.values()))) for groups in votes.values()]
        call = np.any([np.median(share, axis=0) > MAJORITY for share in shares], axis=0)
        return np.asarray((call + np.concatenate(shares).mean(axis=0).clip(0, 1)) / 2, np.float32)


@dataclass(frozen=True, repr=False)
class Model:
    """What `epip.train` returns and `epip.predict` takes. It never changes."""

    method: Method
    feature_set: str
    """Names the definitions of the features, so that later releases compute the same ones."""
    targets: Mapping[str, Ensemble]
    history: tuple[Mapping[str, Any], ...] = ()
    """The provenance record of its training and of each update."""

    def __repr__(self) -> str:
        parts = (
            f"{name}: {len(ensemble.members)} members" for name, ensemble in self.targets.items()
        )
        return f"<epip.Model, {self.method}; {'; '.join(parts)}>"
