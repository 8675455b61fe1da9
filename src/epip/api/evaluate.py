"""`epip evaluate`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Unpack

import polars as pl

from epip.dataset.candidates import candidate_inputs
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.errors import EpipError, import_extra, unknown
from epip.evaluation.baselines import ABC, BASELINE_INPUTS, CORRELATION
from epip.evaluation.contenders import choose_contenders
from epip.evaluation.cross_validation import cross_validate, scored_as_it_is
from epip.evaluation.further_tests import FurtherTests, label_for_testing
from epip.evaluation.splits import Split, SplitName
from epip.evaluation.tables import outcomes_by_method, summarise
from epip.io.output.atomic import together
from epip.io.output.destination import Destination, Output, Record
from epip.io.source import Input, PathLike, Source
from epip.labels.labelling import TABLE, CutoffChoice, Labelling, LabelRule
from epip.methods.loading import SHIPPED, ModelChoice, open_model
from epip.methods.registry import DEFAULT_METHOD
from epip.progress import log
from epip.samples.assays import LABELS
from epip.samples.sample import name_key


def evaluate(
    *,
    model: ModelChoice = None,
    methods: str | Sequence[str] = (),
    split: SplitName = "chromosomes",
    folds: int | None = None,
    repeats: int | None = None,
    labels: LabelRule | None = None,
    cutoffs: CutoffChoice = None,
    resolution: int | None = None,
    normalization: str | None = None,
    test_cutoffs: Sequence[float] = (),
    external: Mapping[str, Input] | None = None,
    specific: bool = False,
    ratios: bool = False,
    trees: Sequence[int] = (),
    orders: int = 0,
    seed: int = 0,
    curves: PathLike | None = None,
    output: Output = None,
    dataset: Dataset | None = None,
    **inputs: Unpack[InputKeywords],
) -> pl.DataFrame:
    """Measure accuracy beside the baselines. `docs/evaluation.md` describes the protocols.

    Args:
        model: Test this model as it is. Labelled `pairs` alone test the shipped one.
        methods: Train and test these: boosted (the default), paper, targetfinder, ripple.
        split: What to hold out of training.
        folds: The number of chromosome or random folds.
        repeats: Times to repeat the split.
        labels: The rule for labels; by default, the one that the samples' files allow.
        cutoffs: Reads from which a pair is positive and under which it is negative, or such a
            pair for each sample.
        resolution: The matrix's bin size.
        normalization: The matrix's balancing vector, or "none".
        test_cutoffs: Also test positives at these numbers of reads.
        external: Also test these samples against these loop lists.
        specific: Also test on pairs that are positive in no other sample.
        ratios: Also test with 1 and 10 negatives for each positive.
        trees: Also test the paper's method with these numbers of trees.
        orders: Also test the paper's method in this many orders of samples.
        seed: Seeds every random choice.
        curves: A .png, .svg or .pdf file for the precision-recall curves.
        output: A file to write the table to.
        dataset: Inputs that were read before. Otherwise give `inputs`.
        **inputs: The fields of `epip.Inputs`.

    Returns:
        A row for each sample, test and method.

    Example:
        In the folder that `epip demo` writes:

        >>> inputs = {"genes": "genes.bed", "samples": "samples.tsv"}
        >>> figures = epip.evaluate(model="shipped", cells="resting", **inputs)
        >>> "distance" in figures["method"]
        True
    """
    holding_out = Split(split, folds, repeats)
    names = methods.split(",") if isinstance(methods, str) else list(methods)
    contenders = choose_contenders(names, trees, orders, holding_out)
    if model is not None and contenders:
        raise EpipError("`model` is tested as it is. Leave out `methods`, `trees` and `orders`.")
    dataset = Dataset.open(dataset, inputs)
    if not contenders and dataset.pairs is not None and dataset.pairs.has_labels and not labels:
        model = SHIPPED if model is None else model
    opened = None if model is None else open_model(model)
    if opened is None:
        import_extra("sklearn", "train")
        contenders = contenders or choose_contenders([DEFAULT_METHOD.name], (), 0, holding_out)
    elif holding_out != Split():
        log.warning("`split`, `folds` and `repeats` are not used: the model is tested as it is")
    method = opened.method if opened else contenders[0].method
    labelling = Labelling.choose(
        dataset, method.matrix_labels, labels, cutoffs, resolution, normalization
    )
    read = (
        opened.inputs - set(LABELS)
        if opened
        else frozenset().union(*(c.inputs for c in contenders))
    )
    used = {
        *read,
        *BASELINE_INPUTS,
        *labelling.inputs,
        *candidate_inputs(dataset, method.pair_rule),
    }
    dataset = dataset.using("evaluate", used | {"scheduler"})
    further = FurtherTests(test_cutoffs, _external(dataset, external or {}), specific)
    for name, source in further.external.items():
        dataset = dataset.also_reading(f"{name}: external", source)
    destination, picture = (
        dataset.destination(place, opened.files if opened else ()) for place in (output, curves)
    )
    draw_curves = _curves_drawer(picture)
    labelled = label_for_testing(dataset, labelling, further, method.pair_rule, seed)
    if opened is None:
        names = [contender.name for contender in contenders]
        scored = cross_validate(labelled, contenders, holding_out, seed, dataset.workers)
    else:
        names = sorted(opened.model.targets, reverse=labelling.rule == TABLE)
        scored = {pairs.name: scored_as_it_is(opened.model, names, pairs) for pairs in labelled}
    table = pl.concat(
        summarise(name, rows, names, ratios or holding_out.is_the_papers)
        for name, rows in scored.items()
    )
    for baseline, need in ((CORRELATION, "`panel`"), (ABC, "accessibility or H3K27ac")):
        if baseline not in table["method"]:
            log.info("the baseline '%s' is left out: it needs %s", baseline, need)
    protocol = {"methods": names, "split": split, "folds": folds, "repeats": repeats, "seed": seed}
    options = {**protocol, "test_cutoffs": list(test_cutoffs), **labelling.options()}
    record = dataset.provenance("evaluate", options, opened.checksum if opened else None).record()
    record["samples"] = {pairs.name: pairs.sample.journal.summary() for pairs in labelled}
    with together():
        draw_curves(scored, names, lambda: record)
        return destination.deliver(table, lambda: record)


def _external(dataset: Dataset, files: Mapping[str, Input]) -> dict[str, Source]:
    known = {name_key(sample.name) for sample in dataset.samples}
    for name in files:
        if name_key(name) not in known:
            raise unknown("sample in `external`", name, (s.name for s in dataset.samples))
    return {name_key(name): Source.of(file, dataset.inputs.roles) for name, file in files.items()}


def _curves_drawer(
    picture: Destination,
) -> Callable[[Mapping[str, pl.DataFrame], Sequence[str], Record], None]:
    """Checks the picture's name now, and loads matplotlib only if there is one."""
    if picture.path is None:
        return lambda *_: None
    from epip.plotting.curves import precision_recall_figure
    from epip.plotting.figures import image_format, save_figure

    form = image_format(picture.path)

    def draw(scored: Mapping[str, pl.DataFrame], names: Sequence[str], record: Record) -> None:
        tested = {
            name: outcomes_by_method(rows, names)
            for name, rows in scored.items()
            if rows["label"].max() == 1
        }
        with picture.open(record) as stream:
            save_figure(precision_recall_figure(tested), stream, form)

    return draw
