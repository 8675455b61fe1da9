"""Training examples with assays hidden at random, so that one forest serves any subset."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats, Ints
from epip.labels.labelled import LabelledPairs
from epip.labels.thinning import cells
from epip.methods.boosted.features.catalogue import FEATURES, feature_matrix
from epip.methods.boosted.features.inputs import (
    INPUTS,
    KINDS,
    MARKS,
    InputSet,
    least_inputs,
    supported_kinds,
    usable,
)
from epip.methods.boosted.features.sample_tracks import NEWEST_FEATURE_SET, SampleTracks
from epip.samples.assays import COHESIN
from epip.seeds import random_for
from epip.trees.boosting import Problem
from epip.trees.matrix import FeatureMatrix

# Up to this many positives, each is shown with every kind of input; above, with one.
_FEW_POSITIVES = 1_000
_NEGATIVES_PER_POSITIVE = 15
_FEWEST_NEGATIVES = 3_000
_ALL_INPUTS_SHARE = 0.4
_SHORT_GENE_LIST_SHARE = 0.12
_CONTRAST = 2.0


@dataclass(frozen=True)
class Examples:
    rows: Floats
    """A row of all the features for each example."""
    about: pl.DataFrame
    """`pair sample chrom kind label emphasis offset`; for graded labels `percentile cell` too."""

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        rows = np.ascontiguousarray(np.concatenate([part.rows for part in parts]))
        return cls(rows, pl.concat(part.about for part in parts))

    @property
    def matrix(self) -> FeatureMatrix:
        return FeatureMatrix(tuple(FEATURES), self.rows.T)

    def where(self, condition: pl.Expr | Bools) -> "Examples":
        keep = (
            self.about.select(condition).to_series().to_numpy()
            if isinstance(condition, pl.Expr)
            else condition
        )
        return Examples(self.rows[keep], self.about.filter(keep))

    def of_pairs(self, chosen: Bools) -> "Examples":
        """The examples made from some of the labelled pairs."""
        return self.where(chosen[self.about["pair"].to_numpy()])

    def problem(self, features: Sequence[str], known: Floats | None = None) -> Problem:
        """`known` is the log odds of a model that this one is to correct."""
        about, directions = self.about, [FEATURES[name].direction for name in features]
        rows = self.rows.take(self.matrix.rows_of(features), axis=1)
        emphasis = about["emphasis"].to_numpy()
        if known is None and "percentile" in about.columns:
            grade, cell = 4 * about["percentile"].to_numpy() - 2, about["cell"].to_numpy()
            return Problem(rows, grade, emphasis, np.zeros(len(about)), directions, cell, _CONTRAST)
        offset = about["offset"].to_numpy() + (0 if known is None else known)
        return Problem(rows, about["label"].to_numpy(), emphasis, offset, directions)


@dataclass(frozen=True)
class TrainingPairs:
    """Labelled pairs as one model may see them."""

    labelled: LabelledPairs
    feature_set: str = NEWEST_FEATURE_SET
    allowed: InputSet = frozenset(INPUTS)

    @property
    def inputs(self) -> InputSet:
        return usable(SampleTracks.of(self.labelled.sample, self.feature_set).inputs & self.allowed)

    def __getitem__(self, rows: Ints | Bools) -> "TrainingPairs":
        return replace(self, labelled=self.labelled[rows])

    def features(self, inputs: InputSet) -> FeatureMatrix:
        """Every feature, from only these inputs."""
        tracks = SampleTracks.of(self.labelled.sample, self.feature_set)
        return self.labelled.matrix(lambda pairs: feature_matrix(tracks.block(pairs, inputs)))


def draw_examples(
    pairs: TrainingPairs, seed: int, kinds: Collection[str] = KINDS, each_once: bool = False
) -> Examples:
    """Show the pairs with all of the sample's inputs, and cut down to those `kinds`.

    With few positives, each is shown with every kind, unless `each_once`.
    """
    labelled = pairs.labelled
    about = labelled.pairs.select(
        "chrom", "label", sample=pl.lit(labelled.name), offset=_sampling_offset(labelled)
    ).with_row_index("pair")
    if labelled.is_graded:
        about = about.with_columns(labelled.pairs["percentile"], cell=cells(labelled.pairs))
    parts = []
    for rows, inputs, emphasis, negative_share in _showings(
        labelled, pairs.inputs, seed, kinds, each_once
    ):
        shown = about[rows].with_columns(
            pl.col("offset") - np.log(negative_share),
            kind=pl.lit(supported_kinds(inputs)[0]),
            emphasis=pl.lit(emphasis),
        )
        parts.append(Examples(pairs[rows].features(inputs).values.T, shown))
    return Examples.joined(parts)


def _showings(
    labelled: LabelledPairs, own: InputSet, seed: int, wanted: Collection[str], each_once: bool
) -> Iterator[tuple[Ints, InputSet, float, float]]:
    """Rows of a chromosome, their inputs, their weight, and the share of negatives kept."""
    is_positive = labelled.labels == 1
    kinds = [kind for kind in supported_kinds(own) if kind in wanted] or supported_kinds(own)[:1]
    random = random_for(seed, labelled.name, labelled.labels_from, "dropout")
    numbered = labelled.pairs.with_row_index("row")
    chromosomes = [
        rows.to_numpy()
        for rows in numbered.group_by("chrom", maintain_order=True).agg("row")["row"]
    ]
    if is_positive.sum() <= _FEW_POSITIVES and not each_once:
        enough = max(_NEGATIVES_PER_POSITIVE * is_positive.sum(), _FEWEST_NEGATIVES)
        share = min(enough / max(np.sum(~is_positive), 1), 1.0)
        for rows in chromosomes:
            subsets = list(
                dict.fromkeys([own, *(with_extras(own, kind, random) for kind in kinds)])
            )
            for inputs in subsets:
                kept = is_positive[rows] | (random.random(len(rows)) < share)
                yield rows[kept], inputs, 3 / max(len(subsets), 3), share
        return
    # A subset costs a pass over its chromosome, so with many chromosomes each gets only a few.
    count = min(len(kinds), max(3, -(-2 * len(kinds) // len(chromosomes))))
    upcoming = [kinds[i] for _ in chromosomes for i in random.permutation(len(kinds))]
    shares = [_ALL_INPUTS_SHARE, *[(1 - _ALL_INPUTS_SHARE) / count] * count]
    for rows in chromosomes:
        subsets = [own, *(with_extras(own, upcoming.pop(), random) for _ in range(count))]
        chosen = random.choice(len(subsets), len(rows), p=shares)
        yield from ((rows[chosen == i], inputs, 1.0, 1.0) for i, inputs in enumerate(subsets))


def with_extras(own: InputSet, kind: str, random: np.random.Generator) -> InputSet:
    """Inputs of this kind that, as users' do, may have more assays or a short gene list."""
    inputs = set(least_inputs(own, kind))
    if random.random() < 0.4:
        inputs |= {name for name in (*MARKS, *COHESIN) if name in own and random.random() < 0.4}
    if random.random() < 0.15 and not own.isdisjoint(COHESIN):
        inputs = (inputs - {"CTCF"}) | (own & set(COHESIN)) if "CTCF" in inputs else inputs
    if supported_kinds(usable(inputs))[0] != kind:
        inputs = set(least_inputs(own, kind))
    if random.random() < _SHORT_GENE_LIST_SHARE:
        inputs.discard("genes")
    return usable(inputs)


def _sampling_offset(labelled: LabelledPairs) -> Floats:
    """How far thinning raised the log odds of a pair like each one."""
    pairs = labelled.pairs
    negatives, positives = pairs.filter(label=0).sort("distance"), pairs.filter(label=1)
    if labelled.is_graded or negatives.is_empty() or positives.is_empty():
        return np.zeros(len(pairs))
    # The chance of keeping a negative is a smooth function of its distance.
    negative_weight = np.interp(pairs["distance"], negatives["distance"], negatives["weight"])
    return np.asarray(np.log(negative_weight / positives["weight"].to_numpy().mean()))
