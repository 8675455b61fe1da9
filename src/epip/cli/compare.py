from typing import Annotated, Literal

import epip
from epip.cli.options import NO_INPUTS, InputOptions, ModelFile, Output, destination, option


def compare(
    *,
    output: Output = None,
    by: Annotated[
        Literal["regulation", "contact"] | None,
        option("The score that classes links; regulation by default."),
    ] = None,
    per_gene: Annotated[
        bool, option("Print the genes' changes, not the links. With -o, both are written.")
    ] = False,
    fdr: Annotated[float, option("The false discovery rate; 0.05 by default.")] = 0.05,
    min_fold: Annotated[
        float | None, option("The least fold change; by default 1.5, or 4 without replicates.")
    ] = None,
    differential_peaks: Annotated[
        str | None, option("A DiffBind, DESeq2 or edgeR table of peaks, to stand in for the test.")
    ] = None,
    differential_genes: Annotated[
        str | None, option("Such a table of genes, to show beside their changes.")
    ] = None,
    up_in: Annotated[
        str | None, option("The condition in which a positive change in those tables is higher.")
    ] = None,
    plot: Annotated[str | None, option("Draw the comparison in this .png, .svg or .pdf.")] = None,
    model: ModelFile = None,
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Find the links and genes that differ between conditions."""
    keywords = inputs.keywords()
    epip.compare(
        output=destination(output),
        by=by,
        per_gene=per_gene,
        fdr=fdr,
        min_fold=min_fold,
        differential_peaks=differential_peaks,
        differential_genes=differential_genes,
        up_in=up_in,
        plot=plot,
        model=model,
        **keywords,
    )
