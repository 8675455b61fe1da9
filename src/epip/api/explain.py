"""`epip explain`."""

from typing import Unpack

import polars as pl

from epip.analysis.explanation import explained_links
from epip.api.scoring_call import ScoringCall
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.errors import EpipError
from epip.genome.locus import find_gene, parse_region
from epip.io.output.destination import Output
from epip.io.output.links import Format
from epip.methods.loading import ModelChoice


def explain(
    gene: str,
    *,
    enhancer: str | None = None,
    model: ModelChoice = None,
    output: Output = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Say how far each kind of evidence raised or lowered the scores of a gene's links.

    Args:
        gene: Its symbol or id.
        enhancer: Explain the enhancers in this region, as in "chr1:1000-2000". By default, the
            called links and at least the best five.
        model: A `Model` or its file; by default, the shipped model.
        output: A file to write the table to.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        A row for each link and score. `baseline` and the evidence columns are log odds, and
        their sum is the log odds of `probability`.

    Example:
        In the folder that `epip demo` writes:

        >>> why = epip.explain("SIM1", genes="genes.bed", samples="samples.tsv", cells="resting")
        >>> why["gene"].unique().to_list()
        ['SIM1']
    """
    region = None if enhancer is None else parse_region(enhancer)
    if enhancer is not None and region is None:
        raise EpipError(f"`enhancer` is {enhancer!r}. Write it as chr1:1000-2000.")
    call = ScoringCall.of("explain", model, dataset, inputs)
    destination = call.destination(output)
    Format.choose(destination.path)
    promoters = find_gene(call.dataset.reference.promoters, gene)
    tables: list[pl.DataFrame] = []
    journals = []
    for sample in map(call.dataset.load, call.dataset.samples):
        tables += explained_links(call.dataset, call.model, sample, promoters, region)
        journals.append(sample.journal)
    if not sum(map(len, tables)):
        where = f" in {region}" if region else ""
        raise EpipError(f"No enhancer{where} is within reach of {gene}. Give one with `enhancers`.")
    options = {"gene": gene, "enhancer": enhancer}
    return destination.deliver(pl.concat(tables), lambda: call.record(options, journals))
