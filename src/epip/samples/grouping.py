"""Which column of a table of counts each cell adds to."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from epip.arrays import Ints
from epip.errors import EpipError, input_error, shorten, unknown
from epip.io.formats.groups import read_groups
from epip.io.roles import NO_ROLES, ColumnRoles
from epip.io.source import Input, Source, as_path
from epip.io.tables.cells import is_missing
from epip.io.tables.layout import header_key
from epip.io.tables.table import MAX_COLUMNS
from epip.samples.barcodes import Barcodes

GroupChoice: TypeAlias = Input | Sequence[str] | None
"""A table of barcodes and groups; or a column of the cells' annotation, or two."""

_MOST_GROUPS = MAX_COLUMNS - 3
_SUFFIXES = (
    r"(?i)([._](atac_)?fragments|\.(sorted|gz|bgz|tsv|txt|bed|bam|cram|sam|tagAlign|bw|bigWig|"
    r"bedGraph|bdg|bg|h5|h5ad|h5mu))+$"
)
_OF_ANY_RUN = r"(?i)(atac_)?fragments|outs|possorted_bam|(filtered|raw)_.*_matrix|"


class Group(NamedTuple):
    name: str
    donor: str | None = None


@dataclass
class Grouping:
    table: Source | None = None
    headings: Sequence[str] = ()
    numbers: dict[Group, int] = field(default_factory=dict)
    """The groups that have been seen so far."""
    _listed: pl.DataFrame | None = None

    @classmethod
    def of(cls, given: GroupChoice, roles: ColumnRoles = NO_ROLES) -> "Grouping":
        if given is None:
            return cls()
        if isinstance(given, str) and given != "-":
            looks_like_a_file = re.search(r"(?i)[/\\]|\.(tsv|csv|txt|gz|xlsx|parquet)$", given)
            if not looks_like_a_file and not os.path.isfile(as_path(given)):  # noqa: PTH113 - Path's raises on an overlong name
                given = given.split(",")
        if isinstance(given, str) or not isinstance(given, Sequence):
            source = Source.of(given, roles)
            return cls(source, _listed=read_groups(source))
        if not 1 <= len(given) <= 2:
            raise EpipError("`groups` names one column, or two: the group and the donor.")
        return cls(headings=[name.strip() for name in given])

    def __bool__(self) -> bool:
        return self.table is not None or bool(self.headings)

    @property
    def is_by_file(self) -> bool:
        return self._listed is not None and self._listed["file"].count() > 0

    def learn(self, annotations: Sequence[pl.DataFrame]) -> None:
        """Take the groups from a file's tables of cells, for it and for files without them."""
        found = next((t for t in map(self._annotated, annotations) if t is not None), None)
        if found is not None:
            self._listed = found.unique("barcode", keep="none", maintain_order=True)
        elif self.headings and self._listed is None:
            known = dict.fromkeys(name for table in annotations for name in table.columns[1:])
            if not known:
                raise self._needs_a_table()
            missing = (h for h in self.headings if header_key(h) not in map(header_key, known))
            raise unknown(
                "column of the cells' annotation", next(missing, self.headings[-1]), known
            )

    def of_cells(self, source: Source, cells: pl.DataFrame) -> tuple[Ints, Ints]:
        """Each of a matrix's cells' group, or -1; and the listed rows that it took."""
        if (own := self._annotated(cells)) is not None:
            return self._numbered(own).fill_null(-1).to_numpy(), np.zeros(0, np.int64)
        known = self.barcodes(source, barcodes := cells.to_series())
        numbers = known.numbers[rows := known.rows(barcodes)]
        if np.all(numbers < 0):
            raise known.not_in(source, barcodes[0])
        return numbers, known.cells[rows[rows >= 0]]

    def barcodes(self, source: Source, seen: pl.Series) -> Barcodes:
        """The listed cells of a file, which has `seen` among its barcodes."""
        if self._listed is None:
            raise self._needs_a_table()
        listed, name = self._listed.with_row_index("cell"), short_name(source)
        if self.is_by_file:
            files = listed["file"].drop_nulls().unique()
            own = [f for f in files if f == source.name] or [
                f for f in files if f == PurePath(source.name).name or short_name(Source(f)) == name
            ]
            if not own:
                problem = f"no row of {self.table} has it under `file`"
                raise input_error(source, problem, f"Write {shorten(name)} there")
            listed = listed.filter(pl.col("file").is_in(own))
        numbered = listed.with_columns(number=self._numbered(listed))
        return Barcodes.of(source, name, seen, numbered, self.is_by_file)

    def number(self, group: Group) -> int:
        if group not in self.numbers and len(self.numbers) >= _MOST_GROUPS:
            raise EpipError(
                f"`groups` makes more than {_MOST_GROUPS:,} groups. Give cell types or clusters."
            )
        return self.numbers.setdefault(group, len(self.numbers))

    def _numbered(self, cells: pl.DataFrame) -> pl.Series:
        is_named = ~is_missing(cells["group"]) | cells["group"].str.to_lowercase().eq_missing(
            "none"
        )
        if cells["donor"].count():
            is_named &= cells["donor"].is_not_null()
        groups = cells.filter(is_named).select("group", "donor").unique(maintain_order=True)
        numbers = pl.Series(
            [self.number(Group(*row)) for row in groups.iter_rows()], dtype=pl.Int64
        )
        return cells.join(
            groups.with_columns(number=numbers),
            on=["group", "donor"],
            how="left",
            nulls_equal=True,
            maintain_order="left",
        )["number"]

    def _annotated(self, cells: pl.DataFrame) -> pl.DataFrame | None:
        by_key = {header_key(column.name): column for column in cells[:, 1:]}
        found = [cells.get_column(h, default=by_key.get(header_key(h))) for h in self.headings]
        if not found or any(column is None for column in found):
            return None
        nothing = pl.lit(None, pl.String)
        donor = found[1] if len(found) > 1 else nothing
        return pl.select(barcode=cells.to_series(), group=found[0], donor=donor, file=nothing)

    def _needs_a_table(self) -> EpipError:
        return EpipError(
            f"`groups` is {shorten(','.join(self.headings))}, but there is no such file, and these "
            "cells have no annotation. Give a table headed barcode, group."
        )


def short_name(source: Source) -> str:
    """Without suffixes; that of its folder, where a pipeline gives every run's file one name."""
    parts = [re.sub(_SUFFIXES, "", part) for part in reversed(PurePath(source.name).parts)]
    return next(
        (part for part in parts if not re.fullmatch(_OF_ANY_RUN, part.strip("./"))), parts[0]
    )
