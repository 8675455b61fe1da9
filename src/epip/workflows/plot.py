"""`epip plot`."""

import os
from typing import Any

import polars as pl

from epip.errors import EpipError
from epip.progress import log
from epip.report.figures import image_format, save_figure
from epip.report.locus import locus_figure
from epip.workflows.prediction.loci import MAX_SAMPLES, Plotter, check_locus
from epip.workflows.runs.evidence import (
    load_evidence,
)
from epip.workflows.runs.inputs import Inputs, resolve
from epip.workflows.runs.models import ModelChoice, open_model
from epip.workflows.runs.results import Destination


def plot(
    locus: str,
    *,
    output: "str | os.PathLike[str]",
    score: str | None = None,
    model: ModelChoice = None,
    **inputs: Any,
) -> pl.DataFrame:
    """Draw the links of a gene, or in a region such as `chr11:5,200,000-5,400,000`.

    `output` ends in .png, .svg or .pdf. Returns the links drawn.
    """
    opened, run = open_model(model), resolve(Inputs(**inputs), takes_pairs=False)
    destination = Destination.of(output, run, opened.files)
    assert destination.path is not None
    form = image_format(destination.path)
    if len(run.samples) > MAX_SAMPLES:
        raise EpipError(
            f"{len(run.samples)} samples do not fit one plot. Choose up to {MAX_SAMPLES} with -c."
        )
    check_locus(run, locus)
    evidences = [load_evidence(run, sample) for sample in run.samples]
    plotter = Plotter(run, opened.model, evidences, score)
    plotter.announce()
    drawing, links = plotter.locus(locus)
    provenance = run.provenance("plot", {"locus": locus, "score": drawing.score}, opened.checksum)
    summaries = {evidence.sample.name: evidence.summary() for evidence in evidences}
    with destination.open(lambda: {**provenance.record(), "samples": summaries}) as stream:
        save_figure(locus_figure(drawing), stream, form)
    log.info(
        "%s: %d links besides self-promoters are called by %s",
        drawing.region,
        links[f"{drawing.score}_call"].sum(),
        drawing.score,
    )
    return links
