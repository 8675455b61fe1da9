"""`epip evaluate`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from epip.errors import EpipError, import_extra, unknown
from epip.evaluation.baselines import ABC, CORRELATION
from epip.evaluation.tables import outcomes_by_method, summarise
from epip.formats.source import Input, Source
from epip.model.ensemble import Model
from epip.progress import log
from epip.samples.sample import name_key
from epip.workflows.runs.inputs import Inputs, Run, resolve
from epip.workflows.runs.models import SHIPPED, ModelChoice, open_model
from epip.workflows.runs.results import Destination, Output
from epip.workflows.testing.contenders import Contender, model_verdicts
from epip.workflows.testing.exams import FurtherTests, load_exams
from epip.workflows.testing.trials import SPLITS, cross_validate, make_folds, with_baselines
from epip.workflows.training.labelling import TABLE, CutoffChoice, Labelling
from epip.workflows.training.lessons import Lesson

_PAPER_REPEATS = 5


def evaluate(
    *,
    model: ModelChoice = None,
    methods: str | Sequence[str] = (),
    split: str = "chromosomes",
    folds: int | None = None,
    repeats: int | None = None,
    labels: str | None = None,
    cutoffs: CutoffChoice = None,
    resolution: int | None = None,
    normalization: str | None = None,
    test_cutoffs: Sequence[float] = (),
    external: "Mapping[str, Input] | None" = None,
    specific: bool = False,
    ratios: bool = False,
    trees: Sequence[int] = (),
    orders: int = 0,
    seed: int = 0,
    curves: "str | os.PathLike[str] | None" = None,
    output: Output = None,
    **inputs: Any,
) -> pl.DataFrame:
    """Accuracy beside the baselines: a row for each sample, test and method.

    `methods` are trained and tested on the folds of `split`. A `model` is tested as it is, and
    labelled `pairs` alone test the shipped one. `docs/evaluation.md` describes the protocols.
    """
    contenders = _contenders(methods, trees, orders, split)
    if model is not None and contenders:
        raise EpipError("--model is tested as it is. Leave out --method, --trees and --orders.")
    run = resolve(Inputs(**inputs))
    if (
        model is None
        and not contenders
        and run.pairs is not None
        and run.pairs.has_labels
        and labels is None
    ):
        model = SHIPPED
    opened = None if model is None else open_model(model)
    contenders = contenders or [Contender("boosted")]
    first = contenders[0].method if opened is None else opened.model.method
    pair_rule = "paper" if first == "paper" else "boosted"
    labelling = Labelling.choose(run, pair_rule, labels, cutoffs, resolution, normalization)
    further = FurtherTests(test_cutoffs, _external(run, external or {}), specific)
    for name, source in further.external.items():
        run = run.also_reading(f"{name}: external", source)
    destination, picture = (
        Destination.of(place, run, opened.files if opened else ()) for place in (output, curves)
    )
    if picture.path is not None:
        from epip.report.figures import image_format

        image_format(picture.path)
    if opened is None:
        import_extra("sklearn", "train")
    lessons = load_exams(run, labelling, further, pair_rule, seed)
    if opened is not None:
        names = sorted(opened.model.targets, reverse=labelling.rule == TABLE)
        scored = _test_model(opened.model, names, lessons)
    else:
        names = [contender.name for contender in contenders]
        seeds = range(seed, seed + max(repeats or (_PAPER_REPEATS if split == "paper" else 1), 1))
        planned = [
            (fold, each) for each in seeds for fold in make_folds(lessons, split, folds, each)
        ]
        log.info("split: %s", SPLITS[split])
        scored = cross_validate(lessons, contenders, planned, run.workers)
        scored = {
            name: rows.with_columns(pl.col("weight") / len(seeds)) for name, rows in scored.items()
        }
    table = pl.concat(
        summarise(name, rows, names, ratios or split == "paper") for name, rows in scored.items()
    )
    for baseline, need in ((CORRELATION, "--panel"), (ABC, "accessibility or H3K27ac")):
        if baseline not in table["method"]:
            log.info("the baseline '%s' is left out: it needs %s", baseline, need)
    protocol = {
        "split": split,
        "folds": folds,
        "repeats": repeats,
        "seed": seed,
        "test_cutoffs": list(test_cutoffs),
    }
    provenance = run.provenance(
        "evaluate",
        {"methods": names, **protocol, **labelling.options()},
        opened.checksum if opened else None,
    )
    summaries = {lesson.name: lesson.evidence.summary() for lesson in lessons}

    def record() -> dict[str, Any]:
        return {**provenance.record(), "samples": summaries}

    if picture.path is not None:
        from epip.report.curves import precision_recall_figure
        from epip.report.figures import save_figure

        tested = {
            name: outcomes_by_method(rows, names)
            for name, rows in scored.items()
            if rows["label"].max() == 1
        }
        with picture.open(record) as stream:
            save_figure(precision_recall_figure(tested), stream, image_format(Path(picture.path)))
    return destination.deliver(table, record)


def _contenders(
    methods: str | Sequence[str], trees: Sequence[int], orders: int, split: str
) -> list[Contender]:
    names = methods.split(",") if isinstance(methods, str) else methods
    if any(count < 1 for count in trees):
        raise EpipError("--trees takes numbers of 1 or more.")
    contenders = [
        *(Contender.of(name.strip()) for name in names),
        *(Contender("paper", trees=count) for count in trees),
        *(Contender("paper", order=order + 1) for order in range(orders)),
    ]
    # The paper's split hands over the 30% already, so its method is not to thin them again.
    return list(dict.fromkeys(replace(c, share=1) if split == "paper" else c for c in contenders))


def _external(run: Run, files: "Mapping[str, Input]") -> dict[str, Source]:
    known = {name_key(sample.name) for sample in run.samples}
    for name in files:
        if name_key(name) not in known:
            raise unknown("sample in --external", name, (sample.name for sample in run.samples))
    return {name_key(name): Source.of(file) for name, file in files.items()}


def _test_model(
    model: Model, names: Sequence[str], lessons: Sequence[Lesson]
) -> dict[str, pl.DataFrame]:
    for lesson in lessons:
        seen = [
            name
            for name in names
            if name_key(lesson.name) in map(name_key, model.targets[name].samples)
        ]
        if seen:
            lesson.evidence.journal.warn(
                f"{' and '.join(seen)} learned from this sample, so these figures are not held out"
            )
    return {
        lesson.name: with_baselines(lesson).hstack(
            model_verdicts(model, lesson, dict(zip(names, names, strict=True)))
        )
        for lesson in lessons
    }
