"""`epip features` and `epip label`: the tables that training is made from."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Any

import polars as pl

from epip.errors import EpipError
from epip.features.context import context_features
from epip.formats.links import Format
from epip.pairs import Pairs
from epip.samples.assays import PAPER_ASSAYS
from epip.workflows.prediction.tables import TableJob, stream_table
from epip.workflows.runs.evidence import Evidence
from epip.workflows.runs.inputs import Inputs, Run, resolve
from epip.workflows.runs.models import check_method
from epip.workflows.runs.results import Destination, Output
from epip.workflows.training.labelling import TABLE, CutoffChoice, Labelling


@dataclass(frozen=True)
class _Features:
    method: str

    def for_sample(self, run: Run, evidence: Evidence) -> Callable[[Pairs], pl.DataFrame]:
        columns = (
            _paper_columns(run, evidence) if self.method == "paper" else _context_columns(evidence)
        )
        return lambda pairs: pairs.table(evidence.sample.name).hstack(columns(pairs))


@dataclass(frozen=True)
class _Labels:
    method: str
    labelling: Labelling
    with_features: bool

    def for_sample(self, run: Run, evidence: Evidence) -> Callable[[Pairs], pl.DataFrame]:
        labeller, lock = self.labelling.labeller(run, evidence.sample), Lock()
        describe = _Features(self.method).for_sample(run, evidence)

        def labelled(pairs: Pairs) -> pl.DataFrame:
            with lock:  # A matrix file has one reader.
                labels = labeller(pairs)
            return (
                describe(pairs) if self.with_features else pairs.table(evidence.sample.name)
            ).hstack(labels)

        return labelled


def features(*, method: str = "boosted", output: Output = None, **inputs: Any) -> pl.DataFrame:
    """Every pair with its features; an assay that a sample lacks is null.

    With `output` the table is streamed there, and a row for each sample is returned.
    """
    check_method(method)
    run = resolve(Inputs(**inputs))
    destination = Destination.of(output, run)
    form = Format.choose(destination.path) if destination else None
    return stream_table(
        TableJob(run, _Features(method), form, "features", {"method": method}),
        run.samples,
        destination,
    )


def label(
    *,
    labels: str | None = None,
    method: str | None = None,
    with_features: bool = False,
    cutoffs: CutoffChoice = None,
    resolution: int | None = None,
    normalization: str | None = None,
    output: Output = None,
    **inputs: Any,
) -> pl.DataFrame:
    """Every pair with its `label`: 1, 0, or null where the data cannot say.

    `method` picks the pairs and features; it is the paper's for `labels="cutoffs"`.
    """
    run = resolve(Inputs(**inputs))
    labelling = Labelling.choose(
        run, method or "boosted", labels, cutoffs, resolution, normalization
    )
    if labelling.rule == TABLE:
        raise EpipError("These pairs have labels already. Choose new ones with --labels.")
    method = check_method(method or ("paper" if labelling.rule == "cutoffs" else "boosted"))
    destination = Destination.of(output, run)
    form = Format.choose(destination.path) if destination else None
    options = {"method": method, "with_features": with_features, **labelling.options()}
    job = TableJob(run, _Labels(method, labelling, with_features), form, "label", options)
    return stream_table(job, labelling.labelled_samples(run), destination)


def _paper_columns(run: Run, evidence: Evidence) -> Callable[[Pairs], pl.DataFrame]:
    compute = evidence.paper_features
    assays = {"DNase" if a == "ATAC" else a for sample in run.samples for a in sample.assays}
    signals = [f"{assay}_{end}" for assay in PAPER_ASSAYS if assay in assays for end in "EP"]
    names = [*(name for name in ("css", "corr") if name in compute.names), *signals]

    def columns(pairs: Pairs) -> pl.DataFrame:
        found, absent = (
            compute.columns(pairs),
            pl.repeat(None, len(pairs), dtype=pl.Float64, eager=True),
        )
        return pl.DataFrame({name: found.get(name, absent) for name in names})

    return columns


def _context_columns(evidence: Evidence) -> Callable[[Pairs], pl.DataFrame]:
    context = evidence.context

    def columns(pairs: Pairs) -> pl.DataFrame:
        found = context_features(context.landscape(pairs.chrom, context.view), pairs)
        return pl.DataFrame(dict(zip(found.names, found.values, strict=True)), nan_to_null=True)

    return columns
