"""`epip compare`."""

from pathlib import Path
from typing import Any

import polars as pl

from epip.formats.links import Format
from epip.workflows.prediction.comparison import compare_samples
from epip.workflows.runs.evidence import load_evidence
from epip.workflows.runs.inputs import Inputs, resolve
from epip.workflows.runs.models import ModelChoice, open_model
from epip.workflows.runs.results import Destination, Output


def compare(
    *,
    model: ModelChoice = None,
    by: str | None = None,
    per_gene: bool = False,
    output: Output = None,
    **inputs: Any,
) -> pl.DataFrame:
    """The links called in any sample, each `shared` or `specific`, with its score in every sample.

    `per_gene` returns the links that each gene gained and lost instead. A file given as `output`
    gets the links, and one beside it, `<name>.genes.<suffix>`, the genes.
    """
    opened, run = open_model(model), resolve(Inputs(**inputs), takes_pairs=False)
    destination = Destination.of(output, run, opened.files)
    Format.choose(destination.path)
    beside = Destination.of(destination.path and _genes_path(destination.path), run, opened.files)
    evidences = [load_evidence(run, sample) for sample in run.samples]
    found = compare_samples(run, opened.model, evidences, by)
    record = run.provenance("compare", {"by": found.score}, opened.checksum).record()
    record["samples"] = {e.sample.name: e.summary() for e in evidences}
    record["comparison"] = {"notes": found.journal.notes, "dropped": found.journal.dropped}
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
