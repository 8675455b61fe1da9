"""The paper's training: a member for each partition of the features, sample and balance."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from epip.arrays import Floats, Ints
from epip.methods.paper.vote import Voter
from epip.seeds import random_for, seed_for
from epip.trees.adaboost import TREES, fit_adaboost

BALANCES = (1, 10)
TRAINING_SHARE = 0.3


@dataclass(frozen=True)
class Draw:
    """The examples that one sample gives to training. The smaller balance uses the first rows."""

    sample: str
    labels_from: str
    names: tuple[str, ...]
    rows: Floats
    """A row for each example: the positives, then the negatives."""
    positives: int


@dataclass(frozen=True)
class MemberJob:
    sample: str
    partition: tuple[str, ...]
    balance: int
    seed: int
    trees: int


def fit_voter(draws: Mapping[str, Draw], job: MemberJob) -> Voter:
    draw = draws[job.sample]
    columns = [draw.names.index(name) for name in job.partition]
    rows = draw.rows[: draw.positives * (1 + job.balance), columns]
    labels = (np.arange(len(rows)) < draw.positives).astype(np.int8)
    seed = seed_for(job.seed, job.partition, job.sample, job.balance)
    forest = fit_adaboost(rows, labels, seed, job.trees)
    return Voter(forest, job.partition, (job.sample,), draw.labels_from, job.balance)


def draw_rows(labels: Ints, sample: str, seed: int, share: float = TRAINING_SHARE) -> Ints:
    """A `share` of the positives, then up to ten negatives for each."""
    random = random_for(seed, sample)
    positives, negatives = (random.permutation(np.flatnonzero(labels == y)) for y in (1, 0))
    count = max(round(share * len(positives)), 1)
    return np.concatenate([positives[:count], negatives[: count * max(BALANCES)]])


def member_jobs(
    draws: Sequence[Draw], partitions: Iterable[tuple[str, ...]], seed: int, trees: int = TREES
) -> list[MemberJob]:
    """Each sample's full set of features is a partition too, and trains on all that support it."""
    every = sorted({*partitions, *(draw.names for draw in draws)})
    return [
        MemberJob(draw.sample, partition, balance, seed, trees)
        for draw in draws
        for partition in every
        if set(partition) <= set(draw.names)
        for balance in BALANCES
    ]
