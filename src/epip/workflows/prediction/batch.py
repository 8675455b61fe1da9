"""A file for each sample in a folder: resumable, and not stopped by a sample that fails."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from epip.errors import EpipError
from epip.formats.atomic import check_output
from epip.formats.source import Source
from epip.progress import log, tracked
from epip.samples.sample import Sample
from epip.workflows.prediction.tables import Summaries, TableJob, replay
from epip.workflows.runs.evidence import load_evidence
from epip.workflows.runs.results import Destination, record_path

_SUMMARY = pl.Schema(
    {
        "sample": pl.String(),
        "status": pl.String(),
        "rows": pl.Int64(),
        "file": pl.String(),
        "problem": pl.String(),
    }
)


class SamplesFailedError(EpipError):
    """Some samples of a batch failed. The others were written."""

    summary: pl.DataFrame


@dataclass(frozen=True)
class _Outcome:
    status: str
    rows: int | None = None
    problem: str | None = None
    unlogged: Summaries = field(default_factory=dict)


def write_folder(job: TableJob, folder: Path, also_read: Iterable[Source]) -> pl.DataFrame:
    """`sample status rows file problem`, where status is `written`, `up to date` or `failed`."""
    assert job.form is not None
    run, workers = job.run, job.run.workers
    tasks = [
        (sample, folder.absolute() / (sample.file_stem + job.form.suffix)) for sample in run.samples
    ]
    sources = {*(source for _, source in run.sources()), *also_read}
    suspects = [
        s
        for s in sources
        if s.path is not None
        and (s.path.resolve().parent == folder.resolve() or s.path.stat().st_nlink > 1)
    ]
    for _, path in tasks:
        for target in (path, record_path(path)):
            check_output(target, sources if target.is_symlink() else suspects)
    outcomes = {sample.name: _finished(job, sample, path) for sample, path in tasks}
    pending = [task for task in tasks if outcomes[task[0].name] is None]
    if len(pending) < len(tasks):
        log.info("%d of %d samples are up to date", len(tasks) - len(pending), len(tasks))
    if workers.scheduler is None or not pending:
        results = (_write(job, task, quiet=False) for task in pending)
    else:
        lost = _Outcome("failed", problem="It killed its workers. Give them more memory.")
        results = (
            o for o in workers.on_cluster(_write, job.for_cluster(), pending, lambda _: lost)
        )
    for (sample, _), outcome in zip(
        pending, tracked(results, "samples", len(pending)), strict=True
    ):
        replay(outcome.unlogged)
        if outcome.problem is not None:
            log.warning("%s failed; going on with the others", sample.name)
        outcomes[sample.name] = outcome
    rows = [
        (
            sample.name,
            done.status,
            done.rows,
            None if done.problem else str(folder / path.name),
            done.problem,
        )
        for sample, path in tasks
        if (done := outcomes[sample.name]) is not None
    ]
    return _checked(pl.DataFrame(rows, _SUMMARY, orient="row"))


def _finished(job: TableJob, sample: Sample, path: Path) -> _Outcome | None:
    """Only if the inputs, options and model are the same, and the file is as it was written."""
    try:
        record = json.loads(record_path(path).read_bytes())
        unchanged = record["fingerprint"] == job.provenance([sample]).fingerprint()
        if unchanged and record["result_sha256"] == Source.of(path).sha256:
            return _Outcome("up to date", record["samples"][sample.name]["rows"])
    except (OSError, ValueError, KeyError, TypeError, EpipError):
        pass
    return None


def _write(job: TableJob, task: tuple[Sample, Path], quiet: bool = True) -> _Outcome:
    sample, path = task
    assert job.form is not None
    summaries: Summaries = {}
    try:
        # Checksums are taken first, so a file that changes during the run is not taken as done.
        record = job.record(summaries, [sample])
        Destination(path).write(
            job.form,
            job.blocks(load_evidence(job.run, sample, quiet=quiet), summaries),
            lambda: record,
        )
    except Exception as error:  # Whatever one sample does, the others go on.
        return _Outcome(
            "failed", problem=str(error) if isinstance(error, EpipError) else repr(error)
        )
    return _Outcome("written", summaries[sample.name]["rows"], unlogged=summaries if quiet else {})


def _checked(summary: pl.DataFrame) -> pl.DataFrame:
    failed = summary.filter(status="failed")
    if failed.is_empty():
        return summary
    lines = [
        f"{name}: {problem}" for name, problem in failed.select("sample", "problem").iter_rows()
    ]
    error = SamplesFailedError(
        "\n  ".join([f"{len(failed)} of {len(summary)} samples failed; the rest are done:", *lines])
    )
    error.summary = summary
    raise error
