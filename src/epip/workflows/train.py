"""`epip train` and `epip update`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from epip.errors import EpipError, import_extra, unknown
from epip.formats.atomic import check_output
from epip.model.ensemble import TARGETS, Ensemble, Method, Model
from epip.samples.sample import Sample, name_key
from epip.workflows.runs.inputs import Inputs, resolve
from epip.workflows.runs.models import (
    FEATURE_SETS,
    ModelChoice,
    check_method,
    open_model,
    save_model,
)
from epip.workflows.training.boosted import fit_boosted
from epip.workflows.training.labelling import TABLE, CutoffChoice, Labelling
from epip.workflows.training.lessons import load_lessons
from epip.workflows.training.paper import fit_paper
from epip.workflows.training.thinning import ALL_IN_REASON, FOR_BOOSTING

ModelPath = str | os.PathLike[str] | None


def train(
    *,
    method: str = "boosted",
    labels: str | None = None,
    target: str | None = None,
    cutoffs: CutoffChoice = None,
    resolution: int | None = None,
    normalization: str | None = None,
    seed: int = 0,
    output: ModelPath = None,
    **inputs: Any,
) -> Model:
    """Train a model on samples that have loops or contacts, or on labelled `pairs`.

    It scores `contact`, or `regulation` if the labels come from `pairs`, unless `target` says.
    """
    untrained = Model(cast("Method", check_method(method)), FEATURE_SETS[method], {})
    return _learn(
        untrained,
        _Options(labels, target, cutoffs, resolution, normalization, seed),
        output,
        inputs,
    )


def update(
    model: ModelChoice,
    *,
    labels: str | None = None,
    target: str | None = None,
    cutoffs: CutoffChoice = None,
    resolution: int | None = None,
    normalization: str | None = None,
    seed: int | None = None,
    output: ModelPath = None,
    **inputs: Any,
) -> Model:
    """A model with new members for these samples, and its earlier members unchanged.

    `model` is a path, a model, or `"shipped"`. `output` may be the model's own file.
    """
    earlier = open_model(model).model
    if seed is None:
        seed = _first_seed(earlier)
    return _learn(
        earlier, _Options(labels, target, cutoffs, resolution, normalization, seed), output, inputs
    )


@dataclass(frozen=True)
class _Options:
    labels: str | None
    target: str | None
    cutoffs: CutoffChoice
    resolution: int | None
    normalization: str | None
    seed: int


def _learn(model: Model, options: _Options, output: ModelPath, inputs: dict[str, Any]) -> Model:
    for module in ("sklearn", "lightgbm") if model.method == "boosted" else ("sklearn",):
        import_extra(module, "train")
    run, seed = resolve(Inputs(**inputs)), options.seed
    if output is not None:
        check_output(Path(output), (source for _, source in run.sources()))
    labelling = Labelling.choose(
        run,
        model.method,
        options.labels,
        options.cutoffs,
        options.resolution,
        options.normalization,
    )
    target = options.target or ("regulation" if labelling.rule == TABLE else "contact")
    if target not in TARGETS:
        raise unknown("target", target, TARGETS)
    samples, earlier = labelling.labelled_samples(run), model.targets.get(target)
    if model.method == "paper":
        _refuse_repeats(samples, earlier)
        lessons = load_lessons(run, samples, labelling, "paper", ALL_IN_REASON, seed)
        ensemble = fit_paper(lessons, seed, run.workers, earlier)
    else:
        lessons = load_lessons(run, samples, labelling, "boosted", FOR_BOOSTING, seed)
        ensemble = fit_boosted(lessons, seed, run.workers, earlier)
    settings = {"method": model.method, "target": target, "seed": seed, **labelling.options()}
    record = run.provenance("update" if model.targets else "train", settings).record()
    record["samples"] = {lesson.name: lesson.evidence.summary() for lesson in lessons}
    trained = replace(
        model, targets={**model.targets, target: ensemble}, history=(*model.history, record)
    )
    if output is not None:
        save_model(trained, output)
    return trained


def _refuse_repeats(samples: Sequence[Sample], earlier: Ensemble | None) -> None:
    known = set() if earlier is None else set(map(name_key, earlier.samples))
    if repeats := [sample.name for sample in samples if name_key(sample.name) in known]:
        raise EpipError(
            f"The model has learned from {', '.join(repeats)} already, and it would vote twice. "
            "Choose the new samples, or name this one, with -c."
        )


def _first_seed(model: Model) -> int:
    """An update draws as the first training did, so that it equals training on all at once."""
    options = model.history[0].get("options") if model.history else None
    seed = options.get("seed") if isinstance(options, dict) else None
    return seed if isinstance(seed, int) else 0
