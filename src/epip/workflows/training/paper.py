"""Fit the paper's ensemble."""

from collections.abc import Sequence

from epip.errors import EpipError
from epip.features.paper import COMMON, fixed_partitions, partition_name
from epip.model.adaboost import TREES
from epip.model.ensemble import Ensemble
from epip.model.partitions import TRAINING_SHARE, Draw, draw_rows, fit_member, member_jobs
from epip.progress import log, tracked
from epip.workflows.runs.workers import Workers
from epip.workflows.training.lessons import Lesson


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


def _draw(lesson: Lesson, seed: int, share: float) -> Draw:
    drawn = lesson[draw_rows(lesson.labels, lesson.name, seed, share)]
    features = drawn.features(lesson.evidence.paper_features)
    return Draw(
        lesson.name, lesson.labels_from, features.names, features.values.T, int(drawn.labels.sum())
    )
