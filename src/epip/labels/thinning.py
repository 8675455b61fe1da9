"""Thin labelled pairs to a number that training and evaluation can hold."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.seeds import random_for, seed_for

_CELL = 25_000
_NEAR = 400_000


@dataclass(frozen=True)
class Quota:
    positives: int
    negatives: int
    favour_near: bool = False
    """Keep more of the near negatives, which are the hard ones."""


ALL_IN_REASON = Quota(500_000, 1_500_000)
FOR_BOOSTING = Quota(20_000, 120_000, favour_near=True)


def cells(pairs: pl.DataFrame) -> Ints:
    """A number shared by the pairs that join the same two 25 kb bins, in any sample."""
    chrom = pairs["chrom"].replace_strict(
        {c: seed_for(c) % (1 << 22) for c in pairs["chrom"].unique()}, return_dtype=pl.Int64
    )
    ends = (
        ((pairs["start"] + pairs["end"]) // 2 // _CELL).to_numpy(),
        (pairs["tss"] // _CELL).to_numpy(),
    )
    return np.asarray((chrom.to_numpy() << 40) + (np.minimum(*ends) << 20) + np.maximum(*ends))


def thin(blocks: Iterable[pl.DataFrame], quota: Quota, seed: int, sample: str) -> pl.DataFrame:
    """Priority sampling: one pass, bounded memory, and weights that undo the bias."""
    random = random_for(seed, sample, "thinning")
    limits = np.array([np.inf, np.inf])  # For negatives and positives.
    held: list[pl.DataFrame] = []

    def below_limits(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(rows["priority"].to_numpy() < limits[rows["label"].to_numpy()])

    def tighten() -> pl.DataFrame:
        rows = pl.concat(held)
        if "percentile" in rows.columns and quota.favour_near:
            limits[:] = np.minimum(
                limits, _cut(rows["priority"], quota.positives + quota.negatives)
            )
        else:
            for label, most in enumerate((quota.negatives, quota.positives)):
                limits[label] = min(limits[label], _cut(rows.filter(label=label)["priority"], most))
        return below_limits(rows)

    for block in blocks:
        interest = np.ones(len(block))
        draws: Floats = random.random(len(block))
        if quota.favour_near:
            graded = "percentile" in block.columns
            near = 1 / (1 + (block["distance"].to_numpy() / _NEAR) ** 2)
            interest = np.sqrt(near) if graded else np.where(block["label"] == 1, 1, near)
            draws = _draws_by_cell(block, seed) if graded else draws
        held.append(below_limits(block.with_columns(priority=draws / interest, interest=interest)))
        if sum(map(len, held)) > 2 * (quota.positives + quota.negatives):
            held = [tighten()]
    rows = tighten()
    chance = np.minimum(rows["interest"].to_numpy() * limits[rows["label"].to_numpy()], 1)
    return rows.with_columns(pl.col("weight") / chance).drop("priority", "interest")


def _cut(priorities: pl.Series, most: int) -> float:
    return (
        float(np.partition(priorities.to_numpy(), most)[most]) if len(priorities) > most else np.inf
    )


def _draws_by_cell(block: pl.DataFrame, seed: int) -> Floats:
    """Samples keep the same cells, so that the learner sees how they differ."""
    mixed = cells(block).astype(np.uint64) + np.uint64(seed_for(seed))
    for _ in range(2):
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((mixed >> np.uint64(11)) / 2.0**53)
