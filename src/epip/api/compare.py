"""`epip compare`."""

from pathlib import Path
from typing import Unpack

import polars as pl

from epip.analysis.comparison import compare_samples
from epip.api.scoring_call import ScoringCall
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.io.output.destination import Output
from epip.io.output.links import Format
from epip.methods.loading import ModelChoice
from epip.methods.model import Target


def compare(
    *,
    model: ModelChoice = None,
    by: Target | None = None,
    per_gene: bool = False,
    output: Output = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Class the links that any sample calls as `shared` or `specific`.

    Args:
        model: A `Model` or its file; by default, the shipped model.
        by: The score that classes links; `regulation` by default.
        per_gene: Return the links that each gene gained and lost instead.
        output: A file for the links. One beside it, `<name>.genes.<suffix>`, gets the genes.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        The links with their score in every sample, or the genes.
    """
    call = ScoringCall.of("compare", model, dataset, inputs)
    destination = call.destination(output)
    Format.choose(destination.path)
    beside = call.destination(destination.path and _genes_path(destination.path))
    samples = call.load_samples()
    found = compare_samples(call.dataset, call.model, samples, by)
    record = call.record({"by": found.score}, (sample.journal for sample in samples))
    record["comparison"] = found.journal.summary()
    if destination.path is None:
        return destination.deliver(found.genes if per_gene else found.links, lambda: record)
    tables = (
        destination.deliver(found.links, lambda: record),
        beside.deliver(found.genes, lambda: record),
    )
    return tables[per_gene]


def _genes_path(path: Path) -> Path:
    stem = Path(path.name.removesuffix(".gz")).stem
    return path.with_name(f"{stem}.genes{path.name[len(stem) :]}")
