"""`epip compare`."""

from typing import Unpack

import polars as pl

from epip.analysis.comparing.comparison import compare_samples
from epip.analysis.comparing.conditions import conditions_of
from epip.analysis.comparing.supplied import Supplied
from epip.analysis.comparing.thresholds import Thresholds
from epip.api.scoring_call import ScoringCall
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.io.output.atomic import together
from epip.io.output.destination import Output
from epip.io.output.links import Format, public
from epip.io.source import Input, PathLike
from epip.methods.loading import ModelChoice
from epip.methods.model import Target
from epip.plotting.comparison import comparison_figure
from epip.plotting.figures import image_format, save_figure
from epip.progress import log


def compare(
    *,
    model: ModelChoice = None,
    by: Target | None = None,
    per_gene: bool = False,
    fdr: float = 0.05,
    min_fold: float | None = None,
    differential_peaks: Input | None = None,
    differential_genes: Input | None = None,
    up_in: str | None = None,
    output: Output = None,
    plot: PathLike | None = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Class the links that any condition calls as `specific`, `shared` or `undetermined`.

    Args:
        model: A `Model` or its file; by default, the shipped model.
        by: The score that classes links; `regulation` by default.
        per_gene: Return each gene's change instead.
        fdr: The false discovery rate up to which an enhancer's change is believed.
        min_fold: The fold change that it must pass; by default 1.5, or 4 without replicates.
        differential_peaks: A DiffBind, DESeq2 or edgeR table of peaks, to stand in for the test.
        differential_genes: Such a table of genes, to show beside their changes.
        up_in: The condition in which a positive change in those tables is higher; by default,
            the one that agrees with the peaks.
        output: A file for the links. One beside it, `<name>.genes.<suffix>`, gets the genes.
        plot: A file for a picture of the comparison, ending in .png, .svg or .pdf.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        The links with their score in every condition, or the genes.

    Example:
        In the folder that `epip demo` writes:

        >>> links = epip.compare(genes="genes.bed", samples="samples.tsv")
        >>> links.filter(status="specific")["specific_to"].unique().sort().to_list()
        ['resting', 'stimulated']
    """
    thresholds = Thresholds(fdr, min_fold)
    call = ScoringCall.of(
        "compare",
        model,
        dataset,
        inputs,
        differential_peaks=differential_peaks,
        differential_genes=differential_genes,
    )
    peaks, genes = call.table("differential_peaks"), call.table("differential_genes")
    if up_in is not None and not (peaks or genes):
        log.warning("`up_in` is not used without `differential_peaks` or `differential_genes`")
    destination, picture = call.destination(output), call.destination(plot)
    if picture.path:
        image_format(picture.path)
    Format.choose(destination.path)
    beside = destination.beside("genes")
    samples = call.load_samples()
    found = compare_samples(
        call.dataset,
        call.model,
        conditions_of(call.dataset, samples),
        by,
        Supplied(peaks, genes, up_in),
        thresholds,
    )
    record = call.record(
        {"by": found.score, "up_in": up_in, **vars(thresholds)},
        (sample.journal for sample in samples),
    )
    record["comparison"] = found.experiment.journal.summary()
    chosen = found.genes if per_gene else found.links
    with together():
        if picture.path:
            with picture.open(lambda: record) as stream:
                save_figure(comparison_figure(found.picture()), stream, image_format(picture.path))
        destination.deliver(found.links if beside else chosen, lambda: record)
        beside.deliver(found.genes, lambda: record)
    return public(chosen)
