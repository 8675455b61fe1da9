from typing import Annotated

import epip
from epip.cli.options import NO_INPUTS, InputOptions, ModelFile, Output, destination, option


def variants(
    variants: Annotated[
        str, option("A VCF, a BED file or a GWAS table.", metavar="FILE", allow_leading_hyphen=True)
    ],
    *,
    output: Output = None,
    all_pairs: Annotated[
        bool, option("List every gene in reach, not just the called ones and the best.", "--all")
    ] = False,
    model: ModelFile = None,
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Find the enhancers that variants lie in, and their genes."""
    keywords = inputs.keywords()
    epip.variants(
        variants, output=destination(output), all_pairs=all_pairs, model=model, **keywords
    )
