"""`epip features`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

import polars as pl

from epip.analysis.pair_tables import TableJob, stream_table
from epip.dataset.candidates import PairRule, candidate_inputs
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.io.output.destination import Output
from epip.io.output.links import Format
from epip.methods.protocol import Method
from epip.methods.registry import MethodName, method_named
from epip.pairs import Pairs
from epip.samples.loaded import LoadedSample


@dataclass(frozen=True)
class _Features:
    method: Method[Any]

    @property
    def pair_rule(self) -> PairRule:
        return self.method.pair_rule

    def for_sample(self, dataset: Dataset, sample: LoadedSample) -> Callable[[Pairs], pl.DataFrame]:
        columns = self.method.feature_columns(sample, dataset.samples)
        return lambda pairs: pairs.table(sample.name).hstack(columns(pairs))


def features(
    *,
    method: MethodName = "boosted",
    output: Output = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """List every pair with its features.

    Args:
        method: Whose pairs and features.
        output: A file or binary stream to write to.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        The table, in which an assay that a sample lacks is null; or, with `output`, a row of
        counts for each sample.

    Example:
        In the folder that `epip demo` writes:

        >>> inputs = {"genes": "genes.bed", "samples": "samples.tsv"}
        >>> pairs = epip.features(max_distance=5_000, cells="resting", **inputs)
        >>> pairs.columns[:3]
        ['chrom', 'start', 'end']
    """
    chosen, dataset = method_named(method), Dataset.open(dataset, inputs)
    used = {*chosen.inputs, *candidate_inputs(dataset, chosen.pair_rule), "scheduler"}
    dataset = dataset.using("features", used)
    destination = dataset.destination(output)
    form = Format.choose(destination.path) if destination else None
    job = TableJob(dataset, _Features(chosen), form, "features", {"method": method})
    return stream_table(job, dataset.samples, destination)
