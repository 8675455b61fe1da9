"""`epip predict`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from epip.formats.links import Format
from epip.model.ensemble import Model
from epip.pairs import Pairs
from epip.workflows.prediction.batch import write_folder
from epip.workflows.prediction.scoring import links_table, scorer_for
from epip.workflows.prediction.tables import TableJob, stream_table
from epip.workflows.runs.evidence import Evidence
from epip.workflows.runs.inputs import Inputs, Run, resolve
from epip.workflows.runs.models import ModelChoice, open_model
from epip.workflows.runs.results import Destination, Output


@dataclass(frozen=True)
class _Scores:
    model: Model
    keep_all: bool

    @property
    def method(self) -> str:
        return self.model.method

    def for_sample(self, run: Run, evidence: Evidence) -> Callable[[Pairs], pl.DataFrame]:
        scorer = scorer_for(self.model, evidence)
        scorer.announce()
        return partial(links_table, scorer, sample=evidence.sample.name, keep_all=self.keep_all)


def predict(
    *,
    model: ModelChoice = None,
    output: Output = None,
    all_pairs: bool = False,
    format: str | None = None,
    **inputs: Any,
) -> pl.DataFrame:
    """Score each sample's enhancer-gene pairs, with the shipped model unless given another.

    Returns the called links, or every pair with `all_pairs`. With `output` they are streamed
    there instead (to a file each, if it is a folder) and a row for each sample is returned.
    `inputs` are the fields of `epip.Inputs`.
    """
    opened = open_model(model)
    folder = _folder(output)
    path = Path(output) if isinstance(output, str | os.PathLike) and folder is None else None
    form = None if output is None else Format.choose(path, format, links=True)
    run = resolve(Inputs(**inputs))
    scores = _Scores(opened.model, all_pairs or run.pairs is not None)
    job = TableJob(run, scores, form, "predict", {"all": scores.keep_all}, opened.checksum)
    if folder is not None:
        return write_folder(job, folder, opened.files)
    return stream_table(job, run.samples, Destination.of(output, run, opened.files))


def _folder(output: Output) -> Path | None:
    if not isinstance(output, str | os.PathLike):
        return None
    path = Path(output).expanduser()
    return path if os.fspath(output).endswith(("/", os.sep)) or path.is_dir() else None
