"""A sample's labelled pairs: what a learner is trained or tested on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from epip.arrays import Bools, Ints
from epip.errors import EpipError
from epip.features.matrix import FeatureMatrix
from epip.features.views import INPUTS, View, usable
from epip.pairs import ListedPairs, Pairs, PairSet
from epip.progress import tracked
from epip.samples.sample import Sample
from epip.workflows.runs.evidence import Evidence, candidate_pairs, load_evidence
from epip.workflows.runs.inputs import Run
from epip.workflows.runs.workers import Workers
from epip.workflows.training.labelling import TABLE, Labeller, Labelling
from epip.workflows.training.thinning import Quota, thin


@dataclass(frozen=True)
class Lesson:
    evidence: Evidence
    pairs: pl.DataFrame
    """The pair columns, `distance`, `label`, and `weight`: how many pairs each row stands for."""
    labels_from: str
    allowed: View = frozenset(INPUTS)
    """The inputs that a learner may see."""

    @property
    def view(self) -> View:
        return usable(self.evidence.context.view & self.allowed)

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


def load_lessons(
    run: Run, samples: Sequence[Sample], labelling: Labelling, method: str, quota: Quota, seed: int
) -> list[Lesson]:
    shared = (replace(run, workers=Workers()), labelling, method, quota, seed)
    # The matrix libraries are not safe to share between threads.
    workers = run.workers if labelling.rule == "loops" else replace(run.workers, threads=1)
    return list(tracked(workers.spread(_load, shared, samples), "labels", len(samples)))


def _load(shared: tuple[Run, Labelling, str, Quota, int], sample: Sample) -> Lesson:
    run, labelling, method, quota, seed = shared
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
