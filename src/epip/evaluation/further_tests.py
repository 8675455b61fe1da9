"""Labelled pairs for `epip evaluate`, with the further sets of labels that it may test against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from epip.dataset.candidates import PairRule, candidate_pairs
from epip.dataset.dataset import Dataset
from epip.errors import EpipError
from epip.evaluation.tables import TEST_PREFIX
from epip.io.source import Source
from epip.labels.labelled import LabelledPairs, label_samples, labelled_blocks
from epip.labels.labelling import TABLE, Labeller, Labelling
from epip.labels.loops import LoopLabels
from epip.labels.thinning import ALL_IN_REASON, thin
from epip.pairs import Pairs
from epip.samples.loaded import checked_loops
from epip.samples.sample import Sample, name_key

_PAIR = ("chrom", "start", "end", "tss")
_OWN = "own label"


@dataclass(frozen=True)
class FurtherTests:
    cutoffs: Sequence[float]
    """Positives at each of these numbers of reads, with the negatives unchanged."""
    external: Mapping[str, Source]
    """A loop list for some samples, by `name_key`."""
    specific: bool


def label_for_testing(
    dataset: Dataset, labelling: Labelling, further: FurtherTests, rule: PairRule, seed: int
) -> list[LabelledPairs]:
    """Unlike in training, `label` is null for a pair that only a further test has a label for."""
    if further.cutoffs and labelling.rule != "cutoffs":
        raise EpipError("`test_cutoffs` needs `labels='cutoffs'`.")
    if further.external and labelling.rule == TABLE:
        raise EpipError("`external` cannot be used with labelled `pairs`.")
    tested_only = [
        s
        for s in dataset.samples
        if name_key(s.name) in further.external and not labelling.covers(s)
    ]
    if further.cutoffs or further.external:
        others = dataset.with_samples(s for s in dataset.samples if s not in tested_only)
        samples = labelling.labelled_samples(others)
        found = [
            _load(dataset, s, labelling, further, rule, seed) for s in (*samples, *tested_only)
        ]
    else:
        found = label_samples(dataset, labelling, rule, ALL_IN_REASON, seed)
    if not further.specific:
        return found
    if len(found) - len(tested_only) < 2 or dataset.enhancers is None:
        raise EpipError("`specific` needs two or more labelled samples and one set of `enhancers`.")
    return [_with_specific(labelled, found) for labelled in found]


def _load(
    dataset: Dataset,
    sample: Sample,
    labelling: Labelling,
    further: FurtherTests,
    rule: PairRule,
    seed: int,
) -> LabelledPairs:
    loaded = dataset.load(sample)
    own = labelling.labeller(dataset, loaded) if labelling.covers(sample) else None
    source = further.external.get(name_key(sample.name))
    external = None if source is None else LoopLabels(checked_loops([source], dataset.reference))
    labeller = _all_labels(own, external, further.cutoffs)
    pairs = thin(
        labelled_blocks(candidate_pairs(dataset, loaded, rule), labeller),
        ALL_IN_REASON,
        seed,
        sample.name,
    )
    return LabelledPairs(loaded, pairs.drop("label").rename({_OWN: "label"}), labelling.rule)


def _all_labels(
    own: Labeller | None, external: Labeller | None, cutoffs: Sequence[float]
) -> Labeller:
    """`label` is the highest of all the labels, so that thinning keeps every test's positives."""

    def labeller(pairs: Pairs) -> pl.DataFrame:
        labels = pl.select(label=pl.repeat(None, len(pairs), dtype=pl.Int8))
        if own is not None:
            labels = own(pairs).with_columns(
                pl.when(pl.col("reads") >= at)
                .then(1)
                .when(label=0)
                .then(0)
                .cast(pl.Int8)
                .alias(f"{TEST_PREFIX}cutoff {at:g}")
                for at in cutoffs
            )
        if external is not None:
            labels = labels.with_columns(external(pairs)["label"].alias(f"{TEST_PREFIX}external"))
        every = pl.selectors.starts_with(TEST_PREFIX) | pl.selectors.by_name("label")
        return labels.with_columns(pl.col("label").alias(_OWN), label=pl.max_horizontal(every))

    return labeller


def _with_specific(labelled: LabelledPairs, found: Sequence[LabelledPairs]) -> LabelledPairs:
    """Leave out pairs that are positive in any other sample: the positives left are specific."""
    elsewhere = pl.concat(
        other.pairs.filter(label=1).select(_PAIR) for other in found if other is not labelled
    )
    marked = labelled.pairs.join(
        elsewhere.unique().with_columns(shared=True), on=_PAIR, how="left", maintain_order="left"
    )
    specific = (
        pl.when(pl.col("shared").is_null()).then("label").alias(f"{TEST_PREFIX}condition-specific")
    )
    return replace(labelled, pairs=marked.with_columns(specific).drop("shared"))
