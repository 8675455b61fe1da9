"""`epip report`."""

from collections.abc import Sequence
from typing import Unpack

import polars as pl

from epip.analysis.loci import check_locus
from epip.analysis.report import page_content
from epip.api.scoring_call import ScoringCall
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.io.source import PathLike
from epip.methods.loading import ModelChoice
from epip.plotting.page import render_page


def report(
    *,
    output: PathLike,
    loci: str | Sequence[str] = (),
    title: str = "epip report",
    model: ModelChoice = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Write one self-contained HTML page about the samples.

    Args:
        output: The page's file.
        loci: The genes or regions to draw; by default, the genes that stand out most.
        title: The page's heading.
        model: A `Model` or its file; by default, the shipped model.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        The page's top links.
    """
    call = ScoringCall.of("report", model, dataset, inputs, filters=True)
    destination = call.destination(output)
    loci = [loci] if isinstance(loci, str) else list(loci)
    for locus in loci:
        check_locus(call.dataset, locus)
    samples = call.load_samples()
    content, top = page_content(call.dataset, call.model, samples, loci)
    record = call.record({"loci": loci, "title": title}, (sample.journal for sample in samples))
    model_name = str(call.opened.source or "a model in memory")
    page = render_page(title=title, model_name=model_name, record=record, **content)
    with destination.open(lambda: record) as stream:
        stream.write(page.encode())
    return top
