from typing import Annotated, Literal

import epip
from epip.cli.options import (
    NO_INPUTS,
    NO_LABEL_OPTIONS,
    InputOptions,
    LabelOptions,
    Output,
    destination,
    option,
)


def label(
    *,
    output: Output = None,
    method: Annotated[
        Literal["boosted", "paper"] | None,
        option("Whose pairs and features; the paper's with --labels cutoffs."),
    ] = None,
    with_features: Annotated[bool, option("Write the features too.")] = False,
    inputs: InputOptions = NO_INPUTS,
    labelling: LabelOptions = NO_LABEL_OPTIONS,
) -> None:
    """Write every pair with its label from loops or a contact matrix."""
    keywords = inputs.keywords() | labelling.keywords()
    epip.label(output=destination(output), method=method, with_features=with_features, **keywords)
