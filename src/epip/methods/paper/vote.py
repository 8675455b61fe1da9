"""The paper's ensemble, and how it votes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from epip.arrays import Floats
from epip.methods.model import Ensemble, Member
from epip.trees.matrix import FeatureMatrix

MAJORITY = 0.5


@dataclass(frozen=True)
class Voter(Member):
    """Its `features` are its partition."""

    balance: int
    """Negatives for each positive: 1 or 10."""


@dataclass(frozen=True)
class PaperEnsemble(Ensemble[Voter]):
    def partitions(self, names: Iterable[str] | None = None) -> list[tuple[str, ...]]:
        """All partitions, or those that these features support."""
        found = sorted({member.features for member in self.members}, key=lambda p: (len(p), p))
        return found if names is None else list(filter(set(names).issuperset, found))

    def vote(self, matrix: FeatureMatrix) -> Floats:
        """A score above `MAJORITY` exactly when the pair is called.

        Members vote within a partition, and partitions by majority: their median is above a half
        when most of them are, and settles a tie by confidence. Either balance can make the call.
        The score is the mean of the call and of all the partitions' votes, which ranks the pairs.
        """
        supported = set(self.partitions(matrix.names))
        votes: dict[int, dict[tuple[str, ...], list[Voter]]] = defaultdict(
            lambda: defaultdict(list)
        )
        # A fixed order of addition keeps the result the same for any order of training.
        for member in sorted(self.members, key=lambda m: (m.features, m.samples)):
            if member.features in supported:
                votes[member.balance][member.features].append(member)

        def mean(members: list[Voter]) -> Floats:
            return np.asarray(sum(member.output(matrix) for member in members) / len(members))

        shares = [np.array(list(map(mean, groups.values()))) for groups in votes.values()]
        call = np.any([np.median(share, axis=0) > MAJORITY for share in shares], axis=0)
        return np.asarray((call + np.concatenate(shares).mean(axis=0).clip(0, 1)) / 2, np.float32)
