from typing import Annotated, Literal

import epip
from epip.cli.options import NO_INPUTS, InputOptions, Output, destination, option


def features(
    *,
    output: Output = None,
    method: Annotated[
        Literal["boosted", "paper"], option("Whose features; boosted by default.")
    ] = "boosted",
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Write every pair with its features."""
    keywords = inputs.keywords()
    epip.features(output=destination(output), method=method, **keywords)
