from typing import Annotated, Literal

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


def train(
    *,
    output: ModelOutput,
    method: Annotated[
        Literal["boosted", "paper"], option("The learner and its features; boosted by default.")
    ] = "boosted",
    target: Target = None,
    seed: Seed = None,
    inputs: InputOptions = NO_INPUTS,
    labelling: LabelOptions = NO_LABEL_OPTIONS,
) -> None:
    """Train a model on your own loops, contacts or labelled pairs."""
    keywords = inputs.keywords() | labelling.keywords()
    model = epip.train(output=output, method=method, target=target, seed=seed or 0, **keywords)
    show_aligned(epip.info(model).drop("measured_on", strict=False), aside=True)
