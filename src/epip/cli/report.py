from typing import Annotated, Literal

import epip
from epip.cli.options import (
    NO_INPUTS,
    Chain,
    InputOptions,
    MarkedVariants,
    ModelFile,
    VariantsAssembly,
    option,
)


def report(
    *,
    output: Annotated[str, option("The page to write.", "--output", "-o", metavar="FILE")],
    locus: Annotated[
        tuple[str, ...],
        option("A gene or region to open at. Repeat it to offer more.", metavar="LOCUS"),
    ] = (),
    title: Annotated[str, option("The page's heading.", metavar="TEXT")] = "epip report",
    score: Annotated[
        Literal["regulation", "contact"] | None,
        option("The score that is drawn and compared; regulation by default."),
    ] = None,
    variants: MarkedVariants = None,
    variants_assembly: VariantsAssembly = None,
    chain: Chain = None,
    model: ModelFile = None,
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Write one HTML page with every called link, a locus view and the checks."""
    keywords = inputs.keywords()
    epip.report(
        output=output,
        loci=locus,
        title=title,
        score=score,
        variants=variants,
        variants_assembly=variants_assembly,
        chain=chain,
        model=model,
        **keywords,
    )
