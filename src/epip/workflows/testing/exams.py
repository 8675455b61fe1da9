"""Labelled pairs for `epip evaluate`, with the further sets of labels that it may test against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from epip.errors import EpipError
from epip.evaluation.tables import TEST_PREFIX
from epip.formats.source import Source
from epip.pairs import Pairs
from epip.samples.sample import Sample, name_key
from epip.workflows.runs.evidence import candidate_pairs, load_evidence
from epip.workflows.runs.inputs import Run
from epip.workflows.training.labelling import TABLE, Labeller, Labelling, loop_labeller
from epip.workflows.training.lessons import Lesson, labelled_blocks, load_lessons
from epip.workflows.training.thinning import ALL_IN_REASON, thin

_PAIR = ("chrom", "start", "end", "tss")
_OWN = "own label"


@dataclass(frozen=True)
class FurtherTests:
    cutoffs: Sequence[float]
    """Positives at each of these numbers of reads, with the negatives unchanged."""
    external: Mapping[str, Source]
    """A loop list for some samples, by `name_key`."""
    specific: bool


def load_exams(
    run: Run, labelling: Labelling, further: FurtherTests, method: str, seed: int
) -> list[Lesson]:
    """Unlike in training, `label` is null for a pair that only a further test has a label for."""
    if further.cutoffs and labelling.rule != "cutoffs":
        raise EpipError("--test-cutoffs needs --labels cutoffs.")
    if further.external and labelling.rule == TABLE:
        raise EpipError("--external cannot be used with labelled --pairs.")
    tested_only = [
        s for s in run.samples if name_key(s.name) in further.external and not labelling.covers(s)
    ]
    others = tuple(sample for sample in run.samples if sample not in tested_only)
    samples = labelling.labelled_samples(replace(run, samples=others))
    if further.cutoffs or further.external:
        lessons = [
            _load(run, s, labelling, further, method, seed) for s in (*samples, *tested_only)
        ]
    else:
        lessons = load_lessons(run, samples, labelling, method, ALL_IN_REASON, seed)
    if not further.specific:
        return lessons
    if len(samples) < 2 or run.enhancers is None:
        raise EpipError(
            "--specific needs two or more labelled samples and one set of enhancers (-e)."
        )
    return [_with_specific(lesson, lessons) for lesson in lessons]


def _load(
    run: Run, sample: Sample, labelling: Labelling, further: FurtherTests, method: str, seed: int
) -> Lesson:
    own = labelling.labeller(run, sample) if labelling.covers(sample) else None
    source = further.external.get(name_key(sample.name))
    external = None if source is None else loop_labeller([source], run.reference)
    evidence = load_evidence(run, sample)
    labeller = _all_labels(own, external, further.cutoffs)
    pairs = thin(
        labelled_blocks(candidate_pairs(run, evidence, method), labeller),
        ALL_IN_REASON,
        seed,
        sample.name,
    )
    return Lesson(evidence, pairs.drop("label").rename({_OWN: "label"}), labelling.rule)


def _all_labels(
    own: Labeller | None, external: Labeller | None, cutoffs: Sequence[float]
) -> Labeller:
    """`label` is the highest of all the labels, so that thinning keeps every test's positives."""

    def labeller(pairs: Pairs) -> pl.DataFrame:
        labels = pl.select(label=pl.repeat(None, len(pairs), dtype=pl.Int8))
        if own is not None:
            labels = own(pairs).with_columns(
                pl.when(pl.col("reads") >= at)
                .then(1)
                .when(label=0)
                .then(0)
                .cast(pl.Int8)
                .alias(f"{TEST_PREFIX}cutoff {at:g}")
                for at in cutoffs
            )
        if external is not None:
            labels = labels.with_columns(external(pairs)["label"].alias(f"{TEST_PREFIX}external"))
        every = pl.selectors.starts_with(TEST_PREFIX) | pl.selectors.by_name("label")
        return labels.with_columns(pl.col("label").alias(_OWN), label=pl.max_horizontal(every))

    return labeller


def _with_specific(lesson: Lesson, lessons: Sequence[Lesson]) -> Lesson:
    """Leave out pairs that are positive in any other sample: the positives left are specific."""
    elsewhere = pl.concat(
        other.pairs.filter(label=1).select(_PAIR) for other in lessons if other is not lesson
    )
    marked = lesson.pairs.join(
        elsewhere.unique().with_columns(shared=True), on=_PAIR, how="left", maintain_order="left"
    )
    specific = (
        pl.when(pl.col("shared").is_null()).then("label").alias(f"{TEST_PREFIX}condition-specific")
    )
    return replace(lesson, pairs=marked.with_columns(specific).drop("shared"))
