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


def plot(
    locus: Annotated[str, option("A gene, or a region such as chr11:5,200,000-5,400,000.")],
    *,
    output: Annotated[
        str, option("The picture: .png, .svg or .pdf.", "--output", "-o", metavar="FILE")
    ],
    score: Annotated[
        Literal["regulation", "contact"] | None,
        option("The score that the arcs show; regulation by default."),
    ] = None,
    variants: MarkedVariants = None,
    variants_assembly: VariantsAssembly = None,
    chain: Chain = None,
    model: ModelFile = None,
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Draw a gene's or a region's links, peaks and genes."""
    keywords = inputs.keywords()
    epip.plot(
        locus,
        output=output,
        score=score,
        variants=variants,
        variants_assembly=variants_assembly,
        chain=chain,
        model=model,
        **keywords,
    )
