"""The ways in which `epip evaluate` holds pairs out of training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from epip.errors import EpipError, unknown
from epip.labels import folds as folding
from epip.labels.folds import Fold, Tables
from epip.labels.labelled import LabelledPairs
from epip.methods.paper.partitions import draw_rows
from epip.progress import log

SplitName = Literal["chromosomes", "chromosomes-only", "samples", "random", "paper"]
SPLITS = {
    "chromosomes": "chromosomes held out, and samples where there are several",
    "chromosomes-only": "chromosomes held out, within the same samples",
    "samples": "one sample held out, on chromosomes seen in training",
    "random": "random folds, where test pairs have neighbours in training",
    "paper": "the paper's 30/70 split, where test pairs have neighbours in training",
}
_PAPER_REPEATS = 5
_DEFAULT_FOLDS = {"chromosomes": 3, "chromosomes-only": 5, "random": 10}


@dataclass(frozen=True)
class Split:
    name: str = "chromosomes"
    folds: int | None = None
    repeats: int | None = None

    def __post_init__(self) -> None:
        if self.name not in SPLITS:
            raise unknown("split", self.name, SPLITS)
        if self.folds is not None and self.folds < 2:
            raise EpipError(f"`folds` is {self.folds}. Give 2 or more.")
        if self.repeats is not None and self.repeats < 1:
            raise EpipError(f"`repeats` is {self.repeats}. Give 1 or more.")

    @property
    def is_the_papers(self) -> bool:
        return self.name == "paper"

    def seeds(self, first: int) -> range:
        """One for each repeat."""
        return range(first, first + (self.repeats or (_PAPER_REPEATS if self.is_the_papers else 1)))

    def announce(self) -> None:
        log.info("split: %s", SPLITS[self.name])
        if self.folds is not None and self.name not in _DEFAULT_FOLDS:
            log.warning("`split='%s'` does not use `folds`", self.name)

    def make_folds(self, samples: Sequence[LabelledPairs], seed: int) -> list[Fold]:
        split, count = self.name, self.folds or _DEFAULT_FOLDS.get(self.name, 0)
        tables = {labelled.name: labelled.pairs for labelled in samples}
        trainable = [name for name, table in tables.items() if table["label"].max() == 1]
        if split == "paper":
            return [_paper_fold(tables, seed)]
        if split == "random":
            return folding.group_folds(folding.random_groups(tables, count, seed))
        if split == "samples":
            if len(trainable) < 2:
                raise EpipError("`split='samples'` needs two or more labelled samples.")
            return folding.sample_folds(tables)
        if len(folding.positive_chromosomes(tables)) < 2:
            raise EpipError(
                "All positives are on one chromosome, so none can be held out. Give more, or use "
                "`split` paper or random, whose figures are too hopeful."
            )
        folds = folding.group_folds(folding.chromosome_groups(tables, count))
        if split == "chromosomes-only" or len(trainable) < 2:
            return folds
        return [folding.without_samples(fold, [name]) for name in tables for fold in folds]


def _paper_fold(tables: Tables, seed: int) -> Fold:
    """Train on 30% of the positives and ten negatives for each; test on all other pairs."""
    train = {name: np.zeros(len(table), bool) for name, table in tables.items()}
    for name, table in tables.items():
        train[name][draw_rows(table["label"].to_numpy(), name, seed)] = True
    return Fold(train, {name: ~rows for name, rows in train.items()})
