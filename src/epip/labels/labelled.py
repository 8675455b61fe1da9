"""A sample's labelled pairs: what a method is trained or tested on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from epip.arrays import Bools, Ints
from epip.dataset.candidates import PairRule, candidate_pairs
from epip.dataset.dataset import Dataset
from epip.errors import EpipError
from epip.labels.labelling import TABLE, Labeller, Labelling
from epip.labels.thinning import Quota, thin
from epip.pairs import ListedPairs, Pairs, PairSet
from epip.progress import tracked
from epip.samples.loaded import LoadedSample
from epip.samples.sample import Sample
from epip.trees.matrix import FeatureMatrix


@dataclass(frozen=True)
class LabelledPairs:
    sample: LoadedSample
    """Without the files that the labels came from, so that no feature can."""
    pairs: pl.DataFrame
    """The pair columns, `distance`, `label`, and `weight`: how many pairs each row stands for."""
    labels_from: str

    def __post_init__(self) -> None:
        if self.sample.loops is not None or self.sample.contacts is not None:
            object.__setattr__(self, "sample", replace(self.sample, loops=None, contacts=None))

    @classmethod
    def listed(cls, sample: LoadedSample, table: pl.DataFrame, labels_from: str) -> "LabelledPairs":
        """From a table of `chrom start end tss label`, in its order."""
        listed = ListedPairs.of(table, sample.reference.promoters)
        rows = pl.concat(block.rows() for block in listed.blocks())[listed.restore]
        labelled = rows.with_columns(table["label"].cast(pl.Int8), weight=1.0)
        return cls(sample, labelled.drop_nulls("label"), labels_from)

    @property
    def name(self) -> str:
        return self.sample.name

    @property
    def labels(self) -> Ints:
        return self.pairs["label"].to_numpy()

    @property
    def is_graded(self) -> bool:
        return "percentile" in self.pairs.columns

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: Ints | Bools) -> "LabelledPairs":
        return replace(
            self, pairs=self.pairs.filter(rows) if rows.dtype == bool else self.pairs[rows]
        )

    def thinned(self, quota: Quota, seed: int) -> "LabelledPairs":
        return replace(self, pairs=thin([self.pairs], quota, seed, self.name))

    def matrix(self, compute: Callable[[Pairs], FeatureMatrix]) -> FeatureMatrix:
        """`compute` over the pairs, in their order."""
        listed = ListedPairs.named(self.pairs)
        parts = [compute(block) for block in listed.blocks()] or [compute(Pairs.none())]
        values = np.concatenate([part.values for part in parts], axis=1)
        return FeatureMatrix(parts[0].names, values.take(listed.restore, axis=1))


@dataclass(frozen=True)
class _Job:
    dataset: Dataset
    labelling: Labelling
    rule: PairRule
    quota: Quota
    seed: int


def label_samples(
    dataset: Dataset, labelling: Labelling, rule: PairRule, quota: Quota, seed: int
) -> list[LabelledPairs]:
    """Of the samples that have labels."""
    samples = labelling.labelled_samples(dataset)
    job = _Job(dataset.on_one_thread(), labelling, rule, quota, seed)
    # The matrix libraries are not safe to share between threads.
    workers = dataset.workers if labelling.rule == "loops" else replace(dataset.workers, threads=1)
    return list(tracked(workers.spread(_label_sample, job, samples), "labels", len(samples)))


def labelled_blocks(pairs: PairSet, labeller: Labeller) -> Iterator[pl.DataFrame]:
    for block in pairs.blocks():
        labels = labeller(block)
        known = labels["label"].is_not_null()
        yield block[known.to_numpy()].rows().hstack(labels.filter(known)).with_columns(weight=1.0)


def _label_sample(job: _Job, files: Sample) -> LabelledPairs:
    dataset, labelling = job.dataset, job.labelling
    sample = dataset.load(files)
    if labelling.rule == TABLE:
        assert dataset.pairs is not None
        table = dataset.pairs.pairs.with_columns(dataset.pairs.labels())
        labelled = LabelledPairs.listed(sample, table, TABLE).thinned(job.quota, job.seed)
    else:
        labeller = labelling.labeller(dataset, sample)
        blocks = labelled_blocks(candidate_pairs(dataset, sample, job.rule), labeller)
        pairs = thin(blocks, job.quota, job.seed, sample.name)
        labelled = LabelledPairs(sample, pairs, labelling.rule)
    negatives, positives = (round(labelled.pairs.filter(label=y)["weight"].sum()) for y in (0, 1))
    if not positives or not negatives:
        raise EpipError(
            f"{sample.name} has {positives:,} positive and {negatives:,} negative pairs, and needs "
            "both. Check that its labels cover these enhancers and genes, or change `cutoffs`."
        )
    about = "about " * bool((labelled.pairs["weight"] > 1).any())
    sample.journal.note(f"{about}{positives:,} positive and {negatives:,} negative pairs")
    return labelled
