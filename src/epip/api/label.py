"""`epip label`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, Unpack

import polars as pl

from epip.analysis.pair_tables import TableJob, stream_table
from epip.dataset.candidates import PairRule, candidate_inputs
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.errors import EpipError
from epip.io.output.destination import Output
from epip.io.output.links import Format
from epip.labels.labelling import TABLE, CutoffChoice, Labelling, LabelRule
from epip.methods.protocol import Method
from epip.methods.registry import DEFAULT_METHOD, METHODS, MethodName, method_named
from epip.pairs import Pairs
from epip.samples.loaded import LoadedSample


@dataclass(frozen=True)
class _Labels:
    method: Method[Any]
    labelling: Labelling
    with_features: bool

    @property
    def pair_rule(self) -> PairRule:
        return self.method.pair_rule

    def for_sample(self, dataset: Dataset, sample: LoadedSample) -> Callable[[Pairs], pl.DataFrame]:
        labeller, lock = self.labelling.labeller(dataset, sample), Lock()
        unlabelled = replace(sample, loops=None, contacts=None)
        columns = self.with_features and self.method.feature_columns(unlabelled, dataset.samples)

        def labelled(pairs: Pairs) -> pl.DataFrame:
            with lock:  # A matrix file has one reader.
                labels = labeller(pairs)
            return pairs.table(sample.name).hstack([*(columns(pairs) if columns else ()), *labels])

        return labelled


def label(
    *,
    method: MethodName | None = None,
    with_features: bool = False,
    labels: LabelRule | None = None,
    cutoffs: CutoffChoice = None,
    resolution: int | None = None,
    normalization: str | None = None,
    output: Output = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """List every pair with its `label`: 1, 0, or null where the data cannot say.

    Args:
        method: Whose pairs and features; the paper's for `labels="cutoffs"`.
        with_features: Add the features too.
        labels: The rule for labels; by default, the one that the samples' files allow.
        cutoffs: Reads from which a pair is positive and under which it is negative, or such a
            pair for each sample.
        resolution: The matrix's bin size.
        normalization: The matrix's balancing vector, or "none".
        output: A file or binary stream to write to.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        The table or, with `output`, a row of counts for each sample.

    Example:
        In the folder that `epip demo` writes:

        >>> inputs = {"genes": "genes.bed", "samples": "samples.tsv"}
        >>> pairs = epip.label(labels="loops", cells="resting", **inputs)
        >>> pairs["label"].max()
        1
    """
    dataset = Dataset.open(dataset, inputs)
    chosen = DEFAULT_METHOD if method is None else method_named(method)
    labelling = Labelling.choose(
        dataset, chosen.matrix_labels, labels, cutoffs, resolution, normalization
    )
    if labelling.rule == TABLE:
        raise EpipError("These pairs have labels already. Choose new ones with `labels`.")
    if method is None:
        chosen = next((m for m in METHODS.values() if m.matrix_labels == labelling.rule), chosen)
    used = {*labelling.inputs, *candidate_inputs(dataset, chosen.pair_rule), "scheduler"}
    dataset = dataset.using("label", used | chosen.inputs if with_features else used)
    destination = dataset.destination(output)
    form = Format.choose(destination.path) if destination else None
    options = {"method": chosen.name, "with_features": with_features, **labelling.options()}
    job = TableJob(dataset, _Labels(chosen, labelling, with_features), form, "label", options)
    return stream_table(job, labelling.labelled_samples(dataset), destination)
