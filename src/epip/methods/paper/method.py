"""The paper's method, as the rest of epip sees it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from epip.dataset.candidates import PairRule
from epip.labels.labelled import LabelledPairs
from epip.labels.thinning import ALL_IN_REASON
from epip.methods.model import Model
from epip.methods.paper.features import (
    COMMON,
    FEATURE_SET,
    PaperFeatures,
    partition_name,
    signal_names,
)
from epip.methods.paper.partitions import BALANCES, TRAINING_SHARE
from epip.methods.paper.scoring import PaperScorer
from epip.methods.paper.training import fit_paper
from epip.methods.paper.vote import PaperEnsemble, Voter
from epip.methods.protocol import Scorer, Training
from epip.pairs import Pairs
from epip.samples.assays import ASSAYS, PAPER_ASSAYS
from epip.samples.loaded import LoadedSample
from epip.samples.sample import Sample
from epip.trees.adaboost import TREES
from epip.trees.forest import Forest


@dataclass(frozen=True)
class PaperMethod:
    trees: int = TREES
    share: float = TRAINING_SHARE
    """Of each sample's positives, to train on."""

    name = "paper"
    pair_rule = PairRule(min_distance=2_500, active_only=True)
    feature_sets = (FEATURE_SET,)
    inputs = frozenset((*ASSAYS, "panel", "synteny"))
    matrix_labels = "cutoffs"
    quota = ALL_IN_REASON
    libraries = ("sklearn",)

    def evidence(self, model: Model) -> frozenset[str]:
        return frozenset()

    def feature_columns(
        self, sample: LoadedSample, among: Sequence[Sample]
    ) -> Callable[[Pairs], pl.DataFrame]:
        features = PaperFeatures.of(sample)
        assays = {"DNase" if a == "ATAC" else a for other in among for a in other.assays}
        names = [
            *(name for name in ("css", "corr") if name in features.names),
            *signal_names(assay for assay in PAPER_ASSAYS if assay in assays),
        ]

        def columns(pairs: Pairs) -> pl.DataFrame:
            found = features.columns(pairs)
            absent = pl.repeat(None, len(pairs), dtype=pl.Float64, eager=True)
            return pl.DataFrame({name: found.get(name, absent) for name in names})

        return columns

    def fit(
        self, labelled: Sequence[LabelledPairs], training: Training, earlier: PaperEnsemble | None
    ) -> PaperEnsemble:
        return fit_paper(labelled, training, earlier or PaperEnsemble(), self.share, self.trees)

    def scorer(self, model: Model, sample: LoadedSample) -> Scorer:
        return PaperScorer(model.targets, sample)

    def describe(self, model: Model) -> pl.DataFrame:
        return pl.DataFrame(
            {"score": name, **_describe_partition(ensemble, partition)}
            for name, ensemble in model.targets.items()
            for partition in ensemble.partitions()
        )

    def stored(self, ensemble: PaperEnsemble) -> dict[str, Any]:
        return {"members": [member.stored() for member in ensemble.members]}

    def restored(self, entry: Mapping[str, Any], forests: Sequence[Forest]) -> PaperEnsemble:
        members = tuple(map(Voter.restored, entry["members"], forests))
        known = {*COMMON, *signal_names(PAPER_ASSAYS)}
        if not all(
            known.issuperset(m.features) and m.balance in BALANCES and len(m.samples) == 1
            for m in members
        ):
            raise ValueError("a member names features or a balance that cannot be")
        return PaperEnsemble(members)


def _describe_partition(ensemble: PaperEnsemble, partition: tuple[str, ...]) -> dict[str, object]:
    members = [member for member in ensemble.members if member.features == partition]
    return {
        "partition": partition_name(partition),
        "samples": ", ".join(sorted({member.samples[0] for member in members})),
        "members": len(members),
        "trees": sum(len(member.forest) for member in members),
    }
