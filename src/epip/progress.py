"""How the library tells a caller what it is doing, without printing.

Notes go to the ``epip`` logger. Progress goes to the same logger as debug records
that carry a ``step``, which the command line draws as bars.
"""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from epip.errors import some
from epip.reading import Reading

T = TypeVar("T")

log = logging.getLogger("epip")
log.addHandler(logging.NullHandler())


class Step(NamedTuple):
    task: str
    done: int
    total: int


def tracked(items: Iterable[T], task: str, total: int) -> Iterator[T]:
    """Yield the items, reporting each as one step of `task`."""
    _report(Step(task, 0, total))
    for done, item in enumerate(items, start=1):
        _report(Step(task, done, total))
        yield item


def _report(step: Step) -> None:
    log.debug("%s: %d of %d", *step, extra={"step": step})


def replay(sample: str, notes: Iterable[str]) -> None:
    """Log what a sample noted out of sight, on a cluster."""
    for note in notes:
        log.info("%s: %s", sample, note)


class Caution(NamedTuple):
    sample: str
    text: str
    kind: str


def merged_cautions(cautions: Iterable[Caution]) -> list[str]:
    """One for each kind, in the words of the first sample that had it."""
    by_kind: dict[str, dict[str, str]] = {}
    for sample, text, kind in cautions:
        by_kind.setdefault(kind, {}).setdefault(sample, text)
    merged = []
    for texts in by_kind.values():
        (first, text), *others = texts.items()
        if all(text == theirs for _, theirs in others):
            merged.append(f"{some(list(texts), 12)}: {text}")
        else:
            merged.append(f"{first}: {text}. The same holds for {some(list(texts)[1:], 12)}")
    return merged


class ReadFile(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def unit(self) -> str: ...
    @property
    def reading(self) -> Reading: ...


@dataclass
class Journal:
    """What a run found out about one sample. It is logged, and kept beside the result."""

    sample: str
    notes: list[str] = field(default_factory=list)
    dropped: list[dict[str, str | int]] = field(default_factory=list)
    warnings: list[Caution] = field(default_factory=list)
    quiet: bool = False
    files: list[dict[str, str]] = field(default_factory=list)

    def read(self, source: ReadFile) -> None:
        """Say what was made of a file."""
        reading = source.reading
        if reading.format is not None:
            self.files.append({"file": source.name, **reading.facts()})
            self.note(f"{source} is {reading.describe()}")
        for oddity in reading.oddities(source.unit):
            self.warn(f"{source} has {oddity}", about=source.name)

    def note(self, text: str) -> None:
        self.notes.append(text)
        if not self.quiet:
            log.info("%s: %s", self.sample, text)

    def warn(self, text: str, about: str | None = None) -> None:
        """Samples' warnings are shown once if they differ only in the file that they are about."""
        caution = Caution(self.sample, text, text.replace(about, "") if about else text)
        self.warnings.append(caution)
        self.notes.append(text)
        if not self.quiet:
            log.warning("%s: %s", self.sample, text, extra={"caution": caution})

    def summary(self) -> dict[str, object]:
        """This sample's part of a provenance record."""
        return {"notes": self.notes, "files": self.files, "dropped": self.dropped}

    def kept(self, things: str, before: int, after: int, reason: str) -> None:
        """Count what a filter dropped; `reason` describes the dropped ones."""
        self.dropped.append({"what": things, "count": before - after, "reason": reason})
        why = f" ({before - after:,} {reason})" if after < before else ""
        self.note(f"kept {after:,} of {before:,} {things}{why}")
