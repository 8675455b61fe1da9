"""A sample's labelled pairs, thinned to a number that training and evaluation can hold."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats, Ints
from epip.errors import EpipError
from epip.features.matrix import FeatureMatrix
from epip.model.seeds import random_for, seed_for
from epip.pairs import ListedPairs, Pairs, PairSet
from epip.samples.sample import Sample
from epip.workflows.evidence import Evidence, candidate_pairs, load_evidence
from epip.workflows.inputs import Run
from epip.workflows.labelling import TABLE, Labeller, Labelling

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


@dataclass(frozen=True)
class Lesson:
    evidence: Evidence
    pairs: pl.DataFrame
    """The pair columns, `distance`, `label`, and `weight`: how many pairs each row stands for."""
    labels_from: str

    @property
    def name(self) -> str:
        return self.evidence.sample.name

    @property
    def labels(self) -> Ints:
        return self.pairs["label"].to_numpy()

    @property
    def is_graded(self) -> bool:
        return "percentile" in self.pairs.columns

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: Ints | Bools) -> "Lesson":
        return replace(
            self, pairs=self.pairs.filter(rows) if rows.dtype == bool else self.pairs[rows]
        )

    def thinned(self, quota: Quota, seed: int) -> "Lesson":
        return replace(self, pairs=thin([self.pairs], quota, seed, self.name))

    def features(self, compute: Callable[[Pairs], FeatureMatrix]) -> FeatureMatrix:
        """`compute` over the pairs, in their order."""
        listed = ListedPairs.named(self.pairs)
        parts = [compute(block) for block in listed.blocks()] or [compute(Pairs.none())]
        values = np.concatenate([part.values for part in parts], axis=1)
        return FeatureMatrix(parts[0].names, values.take(listed.restore, axis=1))


def load_lesson(
    run: Run, sample: Sample, labelling: Labelling, method: str, quota: Quota, seed: int
) -> Lesson:
    if labelling.rule == TABLE:
        assert run.pairs is not None
        labels = run.pairs.labels()
        lesson = listed_lesson(
            load_evidence(run, sample), run.pairs.pairs.with_columns(labels), TABLE
        )
        lesson = lesson.thinned(quota, seed)
    else:
        labeller = labelling.labeller(run, sample)
        evidence = load_evidence(run, sample)
        blocks = labelled_blocks(candidate_pairs(run, evidence, method), labeller)
        lesson = Lesson(evidence, thin(blocks, quota, seed, sample.name), labelling.rule)
    negatives, positives = (round(lesson.pairs.filter(label=y)["weight"].sum()) for y in (0, 1))
    if not positives or not negatives:
        raise EpipError(
            f"{sample.name} has {positives:,} positive and {negatives:,} negative pairs, "
            "and needs both. "
            "Check that its labels cover these enhancers and genes, or change --cutoffs."
        )
    about = "about " * bool((lesson.pairs["weight"] > 1).any())
    lesson.evidence.journal.note(f"{about}{positives:,} positive and {negatives:,} negative pairs")
    return lesson


def listed_lesson(evidence: Evidence, table: pl.DataFrame, labels_from: str) -> Lesson:
    """From a table of `chrom start end tss label`, in its order."""
    listed = ListedPairs.of(table, evidence.reference.genes)
    rows = pl.concat(block.rows() for block in listed.blocks())[listed.restore]
    labelled = rows.with_columns(table["label"].cast(pl.Int8), weight=1.0).drop_nulls("label")
    return Lesson(evidence, labelled, labels_from)


def labelled_blocks(pairs: PairSet, labeller: Labeller) -> Iterator[pl.DataFrame]:
    for block in pairs.blocks():
        labels = labeller(block)
        known = labels["label"].is_not_null()
        yield block[known.to_numpy()].rows().hstack(labels.filter(known)).with_columns(weight=1.0)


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
