"""`epip train` and `epip update`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from epip.errors import EpipError, import_extra, unknown
from epip.features.paper import COMMON, fixed_partitions, partition_name
from epip.formats.atomic import check_output
from epip.model.adaboost import TREES
from epip.model.ensemble import TARGETS, Ensemble, Method, Model
from epip.model.partitions import TRAINING_SHARE, Draw, draw_rows, fit_member, member_jobs
from epip.progress import log, tracked
from epip.samples.sample import Sample, name_key
from epip.workflows.boosted import fit_boosted
from epip.workflows.describe import check_method
from epip.workflows.inputs import Inputs, Run, resolve
from epip.workflows.labelling import TABLE, CutoffChoice, Labelling
from epip.workflows.lessons import ALL_IN_REASON, FOR_BOOSTING, Lesson, Quota, load_lesson
from epip.workflows.models import FEATURE_SETS, ModelChoice, open_model, save_model
from epip.workflows.workers import Workers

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


def load_lessons(
    run: Run, samples: Sequence[Sample], labelling: Labelling, method: str, quota: Quota, seed: int
) -> list[Lesson]:
    shared = (replace(run, workers=Workers()), labelling, method, quota, seed)
    # The matrix libraries are not safe to share between threads.
    workers = run.workers if labelling.rule == "loops" else replace(run.workers, threads=1)
    return list(tracked(workers.spread(_load, shared, samples), "labels", len(samples)))


def fit_paper(
    lessons: Sequence[Lesson],
    seed: int,
    workers: Workers,
    earlier: Ensemble | None = None,
    *,
    share: float = TRAINING_SHARE,
    trees: int = TREES,
) -> Ensemble:
    draws = [_draw(lesson, seed, share) for lesson in lessons]
    common = tuple(name for name in COMMON if name in draws[0].names)
    known = [] if earlier is None else earlier.partitions()
    if known and known[0] != common:
        raise EpipError(
            f"The model was trained with {partition_name(known[0])}, but this run has "
            f"{partition_name(common)}. Give --panel and --synteny as they were given then."
        )
    jobs = member_jobs(draws, [*fixed_partitions(common), *known], seed, trees)
    if known and (new := sorted({job.partition for job in jobs} - set(known))):
        log.info(
            "new partitions, which only the new samples train: %s",
            "; ".join(map(partition_name, new)),
        )
    members = workers.in_processes(fit_member, {draw.sample: draw for draw in draws}, jobs)
    return (earlier or Ensemble(())).with_members(tracked(members, "members", len(jobs)))


def _load(shared: tuple[Run, Labelling, str, Quota, int], sample: Sample) -> Lesson:
    return load_lesson(shared[0], sample, *shared[1:])


def _draw(lesson: Lesson, seed: int, share: float) -> Draw:
    drawn = lesson[draw_rows(lesson.labels, lesson.name, seed, share)]
    features = drawn.features(lesson.evidence.paper_features)
    return Draw(
        lesson.name, lesson.labels_from, features.names, features.values.T, int(drawn.labels.sum())
    )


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
