from typing import Annotated

import epip
from epip.cli.options import (
    NO_INPUTS,
    Chain,
    InputOptions,
    ModelFile,
    Output,
    VariantsAssembly,
    destination,
    option,
)


def variants(
    variants: Annotated[
        str,
        option(
            "A VCF, a BED file, or a GWAS or fine-mapping table.",
            metavar="FILE",
            allow_leading_hyphen=True,
        ),
    ],
    *,
    output: Output = None,
    all_pairs: Annotated[
        bool, option("List every gene in reach, not just the called ones and the best.", "--all")
    ] = False,
    per_gene: Annotated[
        bool, option("Print the genes of each credible set. With -o, all three tables are written.")
    ] = False,
    per_sample: Annotated[bool, option("Print each sample's enrichment.")] = False,
    variants_assembly: VariantsAssembly = None,
    chain: Chain = None,
    model: ModelFile = None,
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Find variants' enhancers and genes, and the samples that they are enriched in."""
    keywords = inputs.keywords()
    epip.variants(
        variants,
        output=destination(output),
        all_pairs=all_pairs,
        per_gene=per_gene,
        per_sample=per_sample,
        variants_assembly=variants_assembly,
        chain=chain,
        stream=True,
        model=model,
        **keywords,
    )
