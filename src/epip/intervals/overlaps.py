"""Overlaps between sets of half-open intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats, Ints

PLACE = ("chrom", "start", "end")


@dataclass(frozen=True)
class Intervals:
    """Intervals on one chromosome, in any order."""

    start: Ints
    end: Ints

    @classmethod
    def of(cls, table: pl.DataFrame, start: str = "start", end: str = "end") -> "Intervals":
        return cls(table[start].to_numpy(), table[end].to_numpy())

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Intervals":
        return Intervals(self.start[rows], self.end[rows])

    @property
    def middle(self) -> Ints:
        return (self.start + self.end) // 2

    def padded(self, margin: int) -> "Intervals":
        return Intervals(self.start - margin, self.end + margin)

    def count(self, queries: "Intervals") -> Ints:
        """How many of these intervals overlap each query."""
        begun, ended = self._passed(queries)
        return begun - ended

    def mean(self, values: Floats, queries: "Intervals") -> Floats:
        """The mean value of the intervals that overlap each query, 0 if none does."""
        query, found = self.join(queries)
        totals = np.bincount(query, values[found], minlength=len(queries))
        return np.asarray(totals / np.maximum(np.bincount(query, minlength=len(queries)), 1))

    def join(self, queries: "Intervals") -> tuple[Ints, Ints]:
        """Every overlap, as the row of the query and the row of the interval.

        Either the interval starts inside the query or the query starts inside the interval.
        Both are runs in start order, so the cost follows the overlaps however intervals nest.
        """
        query, found = _starts_within(self, queries, "left")
        enclosing, enclosed = _starts_within(queries, self, "right")
        return np.concatenate([query, enclosed]), np.concatenate([found, enclosing])

    def distances(self, queries: "Intervals") -> Ints:
        """From each query to the nearest interval: 0 for an overlap, 1 for the next base."""
        far, order = np.iinfo(np.int64).max // 2, self._by_start
        starts, reach = self.start[order], np.maximum.accumulate(self.end[order])
        after = np.searchsorted(starts, queries.end)
        left = queries.start - np.append(-far, reach)[after]
        right = np.append(starts, far)[after] - queries.end
        return np.asarray(np.maximum(np.minimum(left, right) + 1, 0))

    def clusters(self) -> Ints:
        """A number for each interval, shared by those that overlap in a chain."""
        order = self._by_start
        reach = np.maximum.accumulate(self.end[order])
        opens = np.ones(len(self), bool)
        opens[1:] = self.start[order][1:] >= reach[:-1]
        numbers = np.empty(len(self), np.int64)
        numbers[order] = np.cumsum(opens) - 1
        return numbers

    def _passed(self, queries: "Intervals") -> tuple[Ints, Ints]:
        begun = np.searchsorted(self._sorted[0], queries.end, "left")
        return begun, np.searchsorted(self._sorted[1], queries.start, "right")

    @cached_property
    def _sorted(self) -> tuple[Ints, Ints]:
        return np.sort(self.start), np.sort(self.end)

    @cached_property
    def _by_start(self) -> Ints:
        return np.argsort(self.start, kind="stable")


def _starts_within(inner: Intervals, outer: Intervals, side: str) -> tuple[Ints, Ints]:
    order = inner._by_start
    starts = inner.start[order]
    first = np.searchsorted(starts, outer.start + (side == "right"))
    outer_rows, ranks = expand_runs(first, np.searchsorted(starts, outer.end))
    return outer_rows, order[ranks]


def expand_runs(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """For runs `first[i]:stop[i]`, the run and the value of every member."""
    lengths = np.maximum(stop - first, 0)
    runs = np.repeat(np.arange(len(first)), lengths)
    return runs, np.arange(len(runs)) + np.repeat(first - (np.cumsum(lengths) - lengths), lengths)


def by_chromosome(table: pl.DataFrame) -> dict[str, pl.DataFrame]:
    return {key[0]: rows for key, rows in table.partition_by("chrom", as_dict=True).items()}


def shared_chromosomes(
    table: pl.DataFrame, other: pl.DataFrame
) -> Iterator[tuple[Ints, pl.DataFrame, pl.DataFrame]]:
    """For each chromosome of both tables: the row numbers in `table`, and each one's rows."""
    others = by_chromosome(other)
    for chrom, rows in by_chromosome(table.with_row_index("_row")).items():
        if chrom in others:
            yield rows["_row"].to_numpy(), rows, others[chrom]


def overlaps_any(table: pl.DataFrame, other: pl.DataFrame) -> Bools:
    """Which rows of a `chrom start end` table overlap a row of another."""
    hit = np.zeros(len(table), bool)
    for numbers, rows, others in shared_chromosomes(table, other):
        hit[numbers] = Intervals.of(others).count(Intervals.of(rows)) > 0
    return hit


def overlapping_rows(table: pl.DataFrame, other: pl.DataFrame) -> tuple[Ints, Ints]:
    """Every overlap of two `chrom start end` tables, as a row of each."""
    found = [np.zeros((2, 0), np.int64)]
    for numbers, rows, others in shared_chromosomes(table, other.with_row_index("_other")):
        ours, theirs = Intervals.of(others).join(Intervals.of(rows))
        found.append(np.array([numbers[ours], others["_other"].to_numpy()[theirs]], np.int64))
    ours, theirs = np.concatenate(found, axis=1)
    return ours, theirs


def with_clusters(table: pl.DataFrame) -> pl.DataFrame:
    """Add `cluster`, which within a chromosome is shared by rows that overlap in a chain."""
    return pl.concat(
        rows.with_columns(cluster=Intervals.of(rows).clusters())
        for rows in by_chromosome(table).values()
    )


def merged(table: pl.DataFrame) -> pl.DataFrame:
    """The union of a table's intervals."""
    spans = with_clusters(table).group_by("chrom", "cluster")
    return spans.agg(pl.min("start"), pl.max("end")).drop("cluster").sort("chrom", "start")


def nearest_rows(table: pl.DataFrame, other: pl.DataFrame, anchor: pl.Series) -> pl.DataFrame:
    """For each row of `table`, the `row` of `other` that is nearest, and the `distance` to it.

    That is 0 for an overlap and 1 for the next base. Of ties, the nearest `anchor` wins. Both are
    null on a chromosome that `other` lacks.
    """
    found = np.full((2, len(table)), -1)
    marked = other.with_row_index("_other").with_columns(_anchor=anchor)
    for numbers, rows, others in shared_chromosomes(table, marked):
        ours, theirs = Intervals.of(rows), Intervals.of(others)
        distance = theirs.distances(ours)
        query, tied = theirs.join(Intervals(ours.start - distance, ours.end + distance))
        order = np.lexsort(
            (tied, abs(others["_anchor"].to_numpy()[tied] - ours.start[query]), query)
        )
        best = order[np.diff(query[order], prepend=-1) != 0]
        found[:, numbers] = others["_other"].to_numpy()[tied[best]], distance
    return pl.DataFrame({"row": found[0], "distance": found[1]}).select(pl.all().replace(-1, None))
