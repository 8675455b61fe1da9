"""Any table of regions: where its rows lie, and which tool wrote it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from epip.errors import input_error
from epip.intervals.overlaps import PLACE
from epip.io.formats import bigfiles
from epip.io.formats.gff import is_gff
from epip.io.formats.headings import SIGNALS, Meaning, meaning
from epip.io.formats.recognition import by_cells, by_headings
from epip.io.formats.tools import Tool
from epip.io.source import Source
from epip.io.tables.cells import BED3, as_given, holds_numbers, intervals
from epip.io.tables.layout import Column, header_key
from epip.io.tables.table import Table, peek_table, read_table

_NUMBER = r"\d{1,3}(?:,\d{3})+|\d+"
PLACE_NAME = rf"(?:.*\|)?([\w.]+?)([-:_.])({_NUMBER})[-_.]({_NUMBER})(?::[-+*.])?"
"""As in chr1:100-600, chr1-101-600 or chr1_100_600."""
# Signac, which joins with dashes alone, keeps its peaks as GRanges.
_COUNTS_FROM_ONE = "-"
_AFTER_A_NAME = tuple(replace(column, position=at) for at, column in enumerate(BED3, start=1))
NAMED_PLACE = (Column("place", pattern=re.compile(PLACE_NAME)),)
_SHAPES = (BED3, _AFTER_A_NAME, NAMED_PLACE)
_UNNAMED = re.compile(r"(column_|[VX])?\d+|")
_FEWEST_NUMBERED = 4
_ROWS_TRIED = 200


@dataclass(frozen=True)
class RegionTable:
    table: Table
    tool: Tool | None
    named: dict[str, int]
    """The columns that have no heading, but a name in the tool's format."""

    @classmethod
    def read(cls, source: Source) -> "RegionTable":
        source = bigfiles.with_bigbed_as_text(source)
        if is_gff(source):
            problem = "this is a gene annotation, not regions"
            raise input_error(source, problem, "Give it with `genes`")
        table = read_table(source, *_SHAPES)
        found = cls.of(
            read_table(source, NAMED_PLACE) if _has_places_for_chromosomes(table) else table
        )
        source.reading.format = found.format
        return found

    @classmethod
    def peek(cls, source: Source) -> "RegionTable | None":
        """Its first rows, if they are regions."""
        if bigfiles.is_big(source) or (source.is_folder and source.frame is None):
            return None
        table = peek_table(source, *_SHAPES)
        if table is not None and _has_places_for_chromosomes(table):
            table = peek_table(source, NAMED_PLACE)
        return None if table is None else cls.of(table)

    @classmethod
    def of(cls, table: Table) -> "RegionTable":
        table = _after_any_index(table)
        if (
            table.header
            and all(map(_UNNAMED.fullmatch, table.header))
            and "place" not in table.positions
        ):
            table = replace(table, header=None)
        plain = by_cells(table, _unheaded(table)) if "end" in table.positions else None
        # A row that has `start` over another column is left from an earlier format.
        is_stale = "start" in map(header_key, table.above or ())
        if table.above and not is_stale and not all(map(_UNNAMED.fullmatch, table.above)):
            others = table.above[table.positions["end"] + 1 :]
            if plain is None or any(map(_is_known, others)):
                table, plain = replace(table, header=table.above), None
        if table.header is None:
            return cls(table, *(plain or (None, {})))
        tool = by_headings(table, "regions")
        if plain is None or not plain[1]:
            return cls(table, tool, {})
        inner, named = plain
        return cls(
            table, replace(inner, name=f"{inner.name} in {tool.name}") if tool else inner, named
        )

    @property
    def format(self) -> str:
        if self.tool is not None:
            return self.tool.name
        return "a table of named regions" if "place" in self.table.positions else "a table"

    @property
    def holds_reads(self) -> bool:
        return self.tool is not None and self.tool.holds == "reads"

    @cached_property
    def spans(self) -> pl.DataFrame:
        """`chrom start end`, in the file's order."""
        table = self.table
        if "place" in table.positions:
            return named_places(table, table.positions["place"])
        spans = intervals(table, from_one=self.tool is not None and self.tool.from_one)
        if not {"thickStart", "signalValue"} <= self.named.keys():
            return spans
        # A gappedPeak's thick part is the open site, and the rest its flanking nucleosomes.
        first, last = (
            table.cells(self.named[name]).cast(pl.Int64, strict=False)
            for name in ("thickStart", "thickEnd")
        )
        is_thick = (first < last).fill_null(False)
        return spans.with_columns(
            start=first.zip_with(is_thick, spans["start"]),
            end=last.zip_with(is_thick, spans["end"]),
        )

    @property
    def others(self) -> list[int]:
        """The columns that do not say where a row lies."""
        return self.table.others()

    def find(self, *names: str) -> int | None:
        """By its heading, or its name in the format."""
        named = next((self.named[name] for name in names if name in self.named), None)
        return self.table.find(*names) if named is None else named

    def label(self, at: int) -> str:
        name = next((name for name, position in self.named.items() if position == at), None)
        return self.table.label(at) + (f" ({name})" if name else "")


def read_regions(source: Source) -> pl.DataFrame:
    """`chrom start end` of any table of regions, in the file's order."""
    found = _read_as_regions(source)
    found.table.name_unused()
    return found.spans


def read_region_columns(source: Source) -> pl.DataFrame:
    """`chrom start end`, then whatever else the file has."""
    found = _read_as_regions(source)
    source.reading.unused = ()
    table = found.table
    header = table.header or ([""] * table.positions.get("end", -1) + ["", "name"])
    others = {
        (header[at] if at < len(header) else "") or f"column_{at + 1}": at for at in found.others
    }
    return found.spans.hstack(
        [as_given(table, at).alias(name) for name, at in others.items() if name not in PLACE]
    )


def named_places(table: Table, column: int) -> pl.DataFrame:
    """`chrom start end`, from cells like chr1:100-600."""
    names = table.text(column)
    parts = names.str.extract_groups(f"^{PLACE_NAME}$").struct.unnest()
    remedy = "Add the columns chrom, start and end, or name the rows like chr1:100-600"
    table.refuse(parts.to_series().is_null(), "{} is not a place", remedy, names)
    chrom, joint, start, end = parts
    places = dict(zip(PLACE, range(3), strict=True))
    split = Table(table.source, table.lines, pl.DataFrame([chrom, start, end]), None, places)
    return intervals(split, from_one=(joint == _COUNTS_FROM_ONE).all())


def _read_as_regions(source: Source) -> RegionTable:
    if (opening := RegionTable.peek(source)) is not None and opening.holds_reads:
        problem = f"these are reads ({opening.format}), not regions"
        raise input_error(source, problem, "Give the peaks that were called from them")
    return RegionTable.read(source)


def _has_places_for_chromosomes(table: Table) -> bool:
    """After a name like chr1:100-600, two samples' numbers pass for a start and an end."""
    if table.header is not None or "chrom" not in table.positions:
        return False
    top = table.head(_ROWS_TRIED)
    names = top.cells("chrom")
    if not names.str.contains(f"^{PLACE_NAME}$").all():
        return False
    # A contig's name can have that shape too, but for the colon.
    start, end = (top.cells(name).cast(pl.Int64, strict=False) for name in PLACE[1:])
    return names.str.contains(":").all() or not (start <= end).fill_null(False).all()


def _unheaded(table: Table) -> list[int]:
    """The columns after `end` or, under a header, those that R has named V4, V5 and so on."""
    if table.header is None:
        return list(range(table.positions["end"] + 1, table.width))
    found: list[int] = []
    while (at := table.find(f"V{len(found) + 4}")) is not None:
        found.append(at)
    return found


def _is_known(heading: str) -> bool:
    return header_key(heading) in map(header_key, SIGNALS) or meaning(heading) != Meaning.UNKNOWN


def _after_any_index(table: Table) -> Table:
    """With chromosomes named 1, 2, 3, a first column of row numbers passes for them."""
    if table.header or table.positions.get("chrom") != 0 or table.width < _FEWEST_NUMBERED:
        return table
    first = table.cells(0)
    if (
        len(table) >= _FEWEST_NUMBERED
        and first.str.contains(r"^\d+$").all()
        and first.n_unique() == len(table) > 2 * table.cells(1).n_unique()
        and holds_numbers(table, 3)
    ):
        return replace(table, positions={c.name: c.position or 0 for c in _AFTER_A_NAME})
    return table
