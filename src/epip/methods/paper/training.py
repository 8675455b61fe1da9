"""Fit the paper's ensemble."""

from collections.abc import Sequence

from epip.errors import EpipError
from epip.labels.labelled import LabelledPairs
from epip.methods.paper.features import COMMON, PaperFeatures, fixed_partitions, partition_name
from epip.methods.paper.partitions import Draw, draw_rows, fit_voter, member_jobs
from epip.methods.paper.vote import PaperEnsemble
from epip.methods.protocol import Training
from epip.progress import log, tracked
from epip.samples.sample import name_key


def fit_paper(
    samples: Sequence[LabelledPairs],
    training: Training,
    earlier: PaperEnsemble,
    share: float,
    trees: int,
) -> PaperEnsemble:
    learned = set(map(name_key, earlier.samples))
    if repeats := [labelled.name for labelled in samples if name_key(labelled.name) in learned]:
        raise EpipError(
            f"The model has learned from {', '.join(repeats)} already, and it would vote twice. "
            "Choose the new samples, or name this one, with `cells`."
        )
    draws = [_draw(labelled, training.seed, share) for labelled in samples]
    common = tuple(name for name in COMMON if name in draws[0].names)
    known = earlier.partitions()
    if known and known[0] != common:
        raise EpipError(
            f"The model was trained with {partition_name(known[0])}, but this run has "
            f"{partition_name(common)}. Give `panel` and `synteny` as they were given then."
        )
    jobs = member_jobs(draws, [*fixed_partitions(common), *known], training.seed, trees)
    if known and (new := sorted({job.partition for job in jobs} - set(known))):
        log.info(
            "new partitions, which only the new samples train: %s",
            "; ".join(map(partition_name, new)),
        )
    members = training.workers.in_processes(fit_voter, {draw.sample: draw for draw in draws}, jobs)
    return PaperEnsemble((*earlier.members, *tracked(members, "members", len(jobs))))


def _draw(labelled: LabelledPairs, seed: int, share: float) -> Draw:
    drawn = labelled[draw_rows(labelled.labels, labelled.name, seed, share)]
    matrix = drawn.matrix(PaperFeatures.of(labelled.sample))
    positives = int(drawn.labels.sum())
    return Draw(labelled.name, labelled.labels_from, matrix.names, matrix.values.T, positives)
