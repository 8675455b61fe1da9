"""A file for each sample in a folder: resumable, and not stopped by a sample that fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from epip.errors import EpipError
from epip.execution.workers import Workers
from epip.io.output.atomic import check_output
from epip.io.output.destination import record_of, record_path
from epip.io.source import Source
from epip.progress import log, replay, tracked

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


class SampleJob(Protocol):
    """Makes one result for each of some named samples."""

    def fingerprint(self, sample: str) -> str:
        """Changes with anything that can change the sample's result."""

    def write(self, sample: str, path: Path, quiet: bool) -> Mapping[str, Any]:
        """Write the result and its provenance, and return its summary: `rows` and `notes`."""

    def for_cluster(self) -> "SampleJob": ...


@dataclass(frozen=True)
class _Outcome:
    status: str
    rows: int | None = None
    problem: str | None = None
    unlogged: Sequence[str] = ()


def write_folder(
    job: SampleJob,
    folder: Path,
    file_names: Mapping[str, str],
    inputs: Sequence[Source],
    workers: Workers,
) -> pl.DataFrame:
    """`sample status rows file problem`, where status is `written`, `up to date` or `failed`."""
    tasks = [(sample, folder.absolute() / name) for sample, name in file_names.items()]
    suspects = [source for source in set(inputs) if _could_be_in(folder, source)]
    for _, path in tasks:
        for target in (path, record_path(path)):
            check_output(target, inputs if target.is_symlink() else suspects)
    outcomes = {sample: _finished(job, sample, path) for sample, path in tasks}
    pending = [task for task in tasks if outcomes[task[0]] is None]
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
        replay(sample, outcome.unlogged)
        if outcome.problem is not None:
            log.warning("%s failed; going on with the others", sample)
        outcomes[sample] = outcome
    rows = [
        (sample, done.status, done.rows, None if done.problem else str(folder / name), done.problem)
        for sample, name in file_names.items()
        if (done := outcomes[sample]) is not None
    ]
    return _checked(pl.DataFrame(rows, _SUMMARY, orient="row"))


def _could_be_in(folder: Path, source: Source) -> bool:
    if source.path is None or not source.path.exists():
        return False
    return source.path.resolve().parent == folder.resolve() or source.path.stat().st_nlink > 1


def _finished(job: SampleJob, sample: str, path: Path) -> _Outcome | None:
    """Only if the inputs, options and model are the same, and the file is as it was written."""
    try:
        record = record_of(path)
        unchanged = record["fingerprint"] == job.fingerprint(sample)
        if unchanged and record["result_sha256"] == Source.of(path).sha256:
            return _Outcome("up to date", record["samples"][sample]["rows"])
    except (OSError, ValueError, KeyError, TypeError, EpipError):
        pass
    return None


def _write(job: SampleJob, task: tuple[str, Path], quiet: bool = True) -> _Outcome:
    try:
        summary = job.write(*task, quiet)
    except Exception as error:  # Whatever one sample does, the others go on.
        return _Outcome(
            "failed", problem=str(error) if isinstance(error, EpipError) else repr(error)
        )
    return _Outcome("written", summary["rows"], unlogged=summary["notes"] if quiet else ())


def _checked(summary: pl.DataFrame) -> pl.DataFrame:
    failed = summary.filter(status="failed")
    if failed.is_empty():
        return summary
    lines = [
        f"{name}: {problem}" for name, problem in failed.select("sample", "problem").iter_rows()
    ]
    others = "; the rest are done" * (len(failed) < len(summary))
    error = SamplesFailedError(
        "\n  ".join([f"{len(failed)} of {len(summary)} samples failed{others}:", *lines])
    )
    error.summary = summary
    raise error
