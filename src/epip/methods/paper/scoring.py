"""Apply the paper's ensemble to one sample's pairs."""

from collections.abc import Collection, Mapping

import numpy as np

from epip.arrays import Bools, Floats
from epip.errors import EpipError
from epip.methods.paper.features import PaperFeatures, partition_name
from epip.methods.paper.vote import MAJORITY, PaperEnsemble
from epip.methods.protocol import Expected, Verdicts
from epip.pairs import Pairs
from epip.samples.loaded import LoadedSample

_ARGUMENT_FOR = {"css": "`synteny`", "corr": "`panel`"}


class PaperScorer:
    def __init__(self, targets: Mapping[str, PaperEnsemble], sample: LoadedSample) -> None:
        self._targets, self._journal = targets, sample.journal
        self._features = PaperFeatures.of(sample)
        for ensemble in targets.values():
            if not ensemble.partitions(self._features.names):
                needed = [n for n in ensemble.partitions()[0] if n not in self._features.names]
                arguments = " and ".join(_ARGUMENT_FOR.get(name, name) for name in needed)
                raise EpipError(
                    f"This model was trained with {' and '.join(needed)}. Give {arguments}."
                )

    def __call__(self, pairs: Pairs) -> Verdicts:
        matrix = self._features(pairs)
        scores = {name: ensemble.vote(matrix) for name, ensemble in self._targets.items()}
        return Verdicts(scores, {name: score > MAJORITY for name, score in scores.items()})

    def hopeful(self, pairs: Pairs, reach: float = 0.0) -> Bools:
        return np.ones(len(pairs), bool)

    def thresholds(self, chrom: str | None = None) -> dict[str, float]:
        just_over = float(np.nextafter(np.float32(MAJORITY), np.float32(1)))
        return dict.fromkeys(self._targets, just_over)

    def announce(self, chromosomes: Collection[str]) -> None:
        read: set[str] = set()
        for ensemble in self._targets.values():
            used = ensemble.partitions(self._features.names)
            read = read.union(*used)
            names = "; ".join(map(partition_name, used))
            self._journal.note(
                f"{len(used)} of {len(ensemble.partitions())} partitions vote: {names}"
            )
        if unused := tuple(name for name in self._features.names if name not in read):
            names = partition_name(unused).replace(" + ", ", ")
            self._journal.warn(f"not using {names}: no partition can, with these inputs")

    def expected(self) -> Mapping[str, Expected]:
        return {}

    def explain(self, pairs: Pairs, score: str) -> dict[str, Floats]:
        raise EpipError(
            "Votes of the paper's method do not add up, so only boosted models can be explained."
        )
