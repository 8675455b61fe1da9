"""All that epip prints: notes and progress bars on standard error, tables on standard output."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Table
from rich.text import Text

from epip.cli.spelling import with_options
from epip.errors import some
from epip.progress import Caution, Step, log

if TYPE_CHECKING:
    import polars as pl

_errors = Console(stderr=True, soft_wrap=True)


def _plain(text: object, style: str = "") -> Text:
    """Users' text stays text: no markup, and no control characters."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", str(text)), style)


def say_error(message: str) -> None:
    _errors.print(Text("error: ", "bold red") + _plain(with_options(message)))


def say(text: str) -> None:
    Console(soft_wrap=True).print(_plain(text))


def is_terminal() -> bool:
    return sys.stdout.isatty()


def show_table(table: "pl.DataFrame") -> None:
    """As TSV, on standard output."""
    from epip.io.output.links import Format

    Format().write(sys.stdout.buffer, table.clear(), [Format().encode(table)])
    sys.stdout.flush()


def show_aligned(table: "pl.DataFrame", *, aside: bool = False, digits: int = 3) -> None:
    """For a person to read. `aside` sends it to standard error."""
    shown = Table(box=None, pad_edge=False)
    for column in table:
        shown.add_column(
            _plain(column.name),
            justify="right" if column.dtype.is_numeric() else "left",
            overflow="fold",
        )
    for row in table.iter_rows():
        shown.add_row(
            *(
                _plain(f"{c:.{digits}f}" if isinstance(c, float) else "" if c is None else c)
                for c in row
            )
        )
    terminal = Console(stderr=aside)
    (terminal if terminal.is_terminal else Console(stderr=aside, width=200)).print(shown)


class _Reporter(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
        )
        self.bars = Progress(
            *columns, console=_errors, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._tasks: dict[str, TaskID] = {}
        self._warned: dict[str, dict[str, None]] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(step := getattr(record, "step", None), Step):
            if _errors.is_terminal:
                self._advance(step)
        elif isinstance(caution := getattr(record, "caution", None), Caution) and self._repeats(
            caution
        ):
            return
        elif record.levelno >= logging.WARNING:
            _errors.print(Text("warning: ", "yellow") + _plain(with_options(record.getMessage())))
        else:
            _errors.print(_plain(with_options(record.getMessage())))

    def say_repeats(self) -> None:
        """Name the samples whose warnings were held back."""
        for first, *others in {tuple(names): None for names in self._warned.values()}:
            if others:
                _errors.print(_plain(f"{some(others)} had the same warning as {first}"))

    def _repeats(self, caution: Caution) -> bool:
        is_repeat = caution.kind in self._warned
        self._warned.setdefault(caution.kind, {})[caution.sample] = None
        return is_repeat

    def _advance(self, step: Step) -> None:
        if step.task not in self._tasks:
            self._tasks[step.task] = self.bars.add_task(step.task, total=step.total)
            self.bars.start()
        self.bars.update(self._tasks[step.task], completed=step.done, total=step.total)
        if step.done >= step.total:
            self.bars.remove_task(self._tasks.pop(step.task))
            if not self._tasks:
                self.bars.stop()


@contextmanager
def reporting() -> Iterator[None]:
    reporter, level = _Reporter(), log.level
    log.addHandler(reporter)
    log.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        if reporter.bars.live.is_started:
            reporter.bars.stop()
        reporter.say_repeats()
        log.removeHandler(reporter)
        log.setLevel(level)
