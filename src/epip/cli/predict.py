from typing import Annotated, Literal

import epip
from epip.cli.options import NO_INPUTS, InputOptions, ModelFile, destination, option
from epip.cli.terminal import show_aligned


def predict(
    *,
    output: Annotated[
        str | None,
        option(
            "A file, whose suffix picks the format; a folder ending in /, for a file a "
            "sample; by default, standard output.",
            "--output",
            "-o",
            metavar="FILE",
            allow_leading_hyphen=True,
        ),
    ] = None,
    model: ModelFile = None,
    all_pairs: Annotated[
        bool, option("Write every pair, not just the called ones.", "--all")
    ] = False,
    score: Annotated[
        Literal["regulation", "contact"] | None,
        option("Give only this score, which is faster; by default, both."),
    ] = None,
    format: Annotated[
        str | None,
        option(
            "tsv, csv, parquet, bedpe, interact, e2g or epip2019; add .gz to compress.",
            metavar="NAME",
        ),
    ] = None,
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Link enhancers to genes."""
    keywords = inputs.keywords()
    summary = epip.predict(
        output=destination(output),
        model=model,
        all_pairs=all_pairs,
        score=score,
        format=format,
        **keywords,
    )
    if "status" in summary.columns:
        show_aligned(summary.drop("problem"), aside=True)
