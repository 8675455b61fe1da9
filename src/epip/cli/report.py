from typing import Annotated

import epip
from epip.cli.options import NO_INPUTS, InputOptions, ModelFile, option


def report(
    *,
    output: Annotated[str, option("The page to write.", "--output", "-o", metavar="FILE")],
    locus: Annotated[
        tuple[str, ...], option("A gene or region to draw. Repeat it for more.", metavar="LOCUS")
    ] = (),
    title: Annotated[str, option("The page's heading.", metavar="TEXT")] = "epip report",
    model: ModelFile = None,
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Write one HTML page with checks, top links, a comparison and locus plots."""
    keywords = inputs.keywords()
    epip.report(output=output, loci=locus, title=title, model=model, **keywords)
