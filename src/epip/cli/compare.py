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
        bool, option("Print the genes' gains and losses, not the links. With -o, both are written.")
    ] = False,
    model: ModelFile = None,
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Class links as shared by samples or specific to some."""
    keywords = inputs.keywords()
    epip.compare(output=destination(output), by=by, per_gene=per_gene, model=model, **keywords)
