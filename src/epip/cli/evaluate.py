from typing import Annotated, Literal

import epip
from epip.cli.options import (
    NO_INPUTS,
    NO_LABEL_OPTIONS,
    InputOptions,
    LabelOptions,
    Output,
    Seed,
    named_values,
    number_list,
    option,
)
from epip.cli.terminal import is_terminal, show_aligned, show_table

_Split = Literal["chromosomes", "chromosomes-only", "samples", "random", "paper"]


def evaluate(
    *,
    output: Output = None,
    model: Annotated[
        str | None, option("Test this model file (or shipped) instead of training.", metavar="FILE")
    ] = None,
    method: Annotated[
        tuple[str, ...],
        option(
            "Methods to train and test: boosted (the default), paper, targetfinder, ripple.",
            metavar="NAME,...",
        ),
    ] = (),
    split: Annotated[
        _Split,
        option("What to hold out; by default chromosomes, and samples if there are several."),
    ] = "chromosomes",
    folds: Annotated[int | None, option("The number of chromosome or random folds.")] = None,
    repeats: Annotated[int | None, option("Times to repeat the split; 5 for the paper's.")] = None,
    ratios: Annotated[bool, option("Also test with 1 and 10 negatives for each positive.")] = False,
    test_cutoffs: Annotated[
        str | None, option("Also test positives at these read cutoffs.", metavar="N,...")
    ] = None,
    external: Annotated[
        tuple[str, ...], option("Also test a sample against this loop list.", metavar="SAMPLE=FILE")
    ] = (),
    specific: Annotated[
        bool, option("Also test on pairs that are positive in no other sample.")
    ] = False,
    trees: Annotated[
        str | None,
        option("Also test the paper's method with these numbers of trees.", metavar="N,..."),
    ] = None,
    orders: Annotated[
        int, option("Also test the paper's method in this many orders of samples.")
    ] = 0,
    curves: Annotated[
        str | None, option("Draw precision-recall curves: .png, .svg or .pdf.", metavar="FILE")
    ] = None,
    seed: Seed = None,
    inputs: InputOptions = NO_INPUTS,
    labelling: LabelOptions = NO_LABEL_OPTIONS,
) -> None:
    """Measure held-out accuracy, beside distance alone and other baselines."""
    keywords = inputs.keywords() | labelling.keywords()
    to_file = output not in (None, "-")
    table = epip.evaluate(
        output=output if to_file else None,
        model=model,
        methods=[name for names in method for name in names.split(",")],
        split=split,
        folds=folds,
        repeats=repeats,
        ratios=ratios,
        test_cutoffs=number_list("--test-cutoffs", test_cutoffs),
        external=dict(named_values("--external", "SAMPLE=FILE", list(external))),
        specific=specific,
        trees=[int(count) for count in number_list("--trees", trees)],
        orders=orders,
        curves=curves,
        seed=seed or 0,
        **keywords,
    )
    if to_file or is_terminal():
        table = table.drop(
            name
            for name in table.columns
            if name.endswith(("_low", "_high")) and not name.startswith("ap_")
        )
        show_aligned(table, aside=to_file, digits=4)
    else:
        show_table(table)
