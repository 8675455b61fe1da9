"""`epip plot`."""

from typing import Unpack, overload

import polars as pl
from matplotlib.figure import Figure

from epip.analysis.comparing.conditions import conditions_of
from epip.analysis.loci import MAX_SAMPLES, LocusScorer, check_locus
from epip.analysis.variants.assembly import checked_variants
from epip.api.scoring_call import ScoringCall
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.errors import EpipError
from epip.io.source import Input, PathLike
from epip.methods.loading import ModelChoice
from epip.methods.model import Target
from epip.plotting.figures import image_format, save_figure
from epip.plotting.locus import locus_figure
from epip.progress import Journal, log


@overload
def plot(
    locus: str,
    *,
    output: None = None,
    score: Target | None = None,
    variants: Input | None = None,
    variants_assembly: str | None = None,
    chain: Input | None = None,
    model: ModelChoice = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> Figure: ...
@overload
def plot(
    locus: str,
    *,
    output: PathLike,
    score: Target | None = None,
    variants: Input | None = None,
    variants_assembly: str | None = None,
    chain: Input | None = None,
    model: ModelChoice = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame: ...
def plot(
    locus: str,
    *,
    output: PathLike | None = None,
    score: Target | None = None,
    variants: Input | None = None,
    variants_assembly: str | None = None,
    chain: Input | None = None,
    model: ModelChoice = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> Figure | pl.DataFrame:
    """Draw the links of a gene or a region, over each sample's peaks.

    Args:
        locus: A gene, or a region such as "chr11:5,200,000-5,400,000".
        output: A file that ends in .png, .svg or .pdf.
        score: The score that the arcs show; `regulation` by default.
        variants: A file of variants to mark, as for `epip.variants`.
        variants_assembly: The variants' assembly, where their file does not show it.
        chain: A UCSC chain file that lifts them to the peaks' assembly.
        model: A `Model` or its file; by default, the shipped model.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        The matplotlib figure or, with `output`, the links drawn.

    Example:
        In the folder that `epip demo` writes:

        >>> figure = epip.plot("SIM1", genes="genes.bed", samples="samples.tsv")
        >>> figure.savefig("SIM1.png")
    """
    call = ScoringCall.of("plot", model, dataset, inputs, variants=variants, chain=chain)
    destination = call.destination(output)
    form = image_format(destination.path) if destination.path else None
    if (count := len({s.condition or s.name for s in call.dataset.samples})) > MAX_SAMPLES:
        raise EpipError(
            f"{count} samples do not fit one plot. Choose up to {MAX_SAMPLES} with `cells`."
        )
    check_locus(call.dataset, locus)
    marked = checked_variants(call.dataset, Journal("variants"), variants_assembly)
    samples = call.load_samples()
    scorer = LocusScorer(call.dataset, call.model, conditions_of(call.dataset, samples), score)
    drawing, links = scorer.locus(locus, marked)
    figure, called = locus_figure(drawing), links[f"{drawing.score}_call"].sum()
    log.info(
        "%s: links besides self-promoters: %d called by %s",
        drawing.region,
        called,
        drawing.score,
    )
    if form is None:
        return figure
    record = call.record({"locus": locus, "score": drawing.score}, (s.journal for s in samples))
    with destination.open(lambda: record) as stream:
        save_figure(figure, stream, form)
    return links
