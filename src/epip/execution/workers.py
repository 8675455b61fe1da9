"""Where independent pieces of work run: this machine's cores, or a Dask cluster."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numba
import polars as pl

from epip.errors import EpipError, import_extra
from epip.progress import log

T = TypeVar("T")
S = TypeVar("S")
R = TypeVar("R")

_POLARS_THREADS = "POLARS_MAX_THREADS"
_CONNECT_SECONDS = 15
_WORTH_PROCESSES = 16


def available_cores() -> int:
    """Those that this process may use, which under SLURM is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def bind_libraries(threads: int) -> None:
    """polars and numba each have one pool for the process, sized when it first has work."""
    if threads < 1:
        raise EpipError(f"`threads` is {threads}. Give 1 or more.")
    if threads < int(os.environ.get(_POLARS_THREADS) or threads + 1):
        os.environ[_POLARS_THREADS] = str(threads)
        pl.Config.reload_env_vars()
    if threads < numba.config.NUMBA_NUM_THREADS:  # type: ignore[attr-defined]
        numba.set_num_threads(threads)
    if pl.thread_pool_size() > threads:
        log.info(
            "polars has started %d threads already. To have fewer, set %s before Python starts",
            pl.thread_pool_size(),
            _POLARS_THREADS,
        )


def _bind_worker(dask_worker: Any) -> None:
    bind_libraries(dask_worker.state.nthreads)


@dataclass(frozen=True)
class Workers:
    threads: int = 1
    scheduler: str | None = None

    def map(self, function: Callable[..., R], *columns: Iterable[Any]) -> Iterator[R]:
        """On local threads, in order, and never far ahead of the caller."""
        if self.threads == 1:
            yield from map(function, *columns)
            return
        pool, pending = ThreadPoolExecutor(self.threads), deque[Future[R]]()
        try:
            for arguments in zip(*columns, strict=True):
                pending.append(pool.submit(function, *arguments))
                if len(pending) > 2 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def spread(self, function: Callable[[S, T], R], shared: S, items: Sequence[T]) -> Iterator[R]:
        """`function(shared, item)` for long jobs, in order: on the cluster if there is one."""
        if self.scheduler is None:
            return self.map(lambda item: function(shared, item), items)
        return self.on_cluster(function, shared, items)

    def in_processes(
        self, function: Callable[[S, T], R], shared: S, items: Sequence[T]
    ) -> Iterator[R]:
        """The same for jobs that hold the GIL, as scikit-learn's small trees do."""
        if self.scheduler is not None or self.threads == 1 or len(items) < _WORTH_PROCESSES:
            return self.spread(function, shared, items)
        # Unlike the standard pool, loky does not run a user's script again in each worker.
        loky = import_extra("joblib.externals.loky", "train")
        # It replaces a worker that has grown by 300 MB, which loses no job.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
        return _drained(
            loky.ProcessPoolExecutor(
                self.threads, initializer=_hold, initargs=(shared,), env={_POLARS_THREADS: "1"}
            ),
            function,
            items,
        )

    def on_cluster(
        self,
        function: Callable[[S, T], R],
        shared: S,
        items: Sequence[T],
        if_lost: Callable[[T], R] | None = None,
    ) -> Iterator[R]:
        """`if_lost` stands in for an item that killed every worker that took it."""
        distributed = import_extra("distributed", "cluster")
        try:
            client = distributed.Client(
                self.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise EpipError(
                f"No Dask scheduler answers at {self.scheduler}. Start one, or leave out "
                "`scheduler`."
            ) from error
        with client:
            client.register_worker_callbacks(_bind_worker)
            # A task rather than scattered data, so that the scheduler can make it again.
            held = client.submit(_unwrap, _Sealed(shared), pure=False)
            futures = [
                client.submit(_apply, function, held, _Sealed(item), pure=False) for item in items
            ]
            for item, future in zip(items, futures, strict=True):
                try:
                    yield future.result()
                except distributed.KilledWorker as error:
                    if if_lost is None:
                        raise EpipError(
                            "A job killed its workers. Give them more memory."
                        ) from error
                    yield if_lost(item)


class _Sealed:
    """Keeps Dask from taking dataclasses and containers apart in search of futures."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unwrap(sealed: _Sealed) -> Any:
    return sealed.content


def _apply(function: Callable[[S, Any], R], shared: S, item: _Sealed) -> R:
    return function(shared, item.content)


_held: list[Any] = []
"""In a worker process, what its jobs share."""


def _hold(shared: Any) -> None:
    _held.append(shared)


def _with_held(function: Callable[[Any, T], R], item: T) -> R:
    return function(_held[0], item)


def _drained(pool: Any, function: Callable[[Any, T], R], items: Sequence[T]) -> Iterator[R]:
    try:
        yield from pool.map(partial(_with_held, function), items)
    finally:
        pool.shutdown(kill_workers=True)
