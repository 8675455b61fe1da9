from typing import Annotated

import epip
from epip.cli.options import (
    NO_INPUTS,
    NO_LABEL_OPTIONS,
    InputOptions,
    LabelOptions,
    ModelOutput,
    Seed,
    Target,
    option,
)
from epip.cli.terminal import show_aligned


def update(
    model: Annotated[str, option("A model file, or the word shipped.", metavar="FILE")],
    *,
    output: ModelOutput,
    target: Target = None,
    seed: Seed = None,
    inputs: InputOptions = NO_INPUTS,
    labelling: LabelOptions = NO_LABEL_OPTIONS,
) -> None:
    """Add samples to a model, without the data that it was trained on."""
    keywords = inputs.keywords() | labelling.keywords()
    updated = epip.update(model, output=output, target=target, seed=seed, **keywords)
    show_aligned(epip.info(updated).drop("measured_on", strict=False), aside=True)
