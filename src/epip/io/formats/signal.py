"""The one rule for which column of a table of regions holds its signal.

A format is known by its layout, or a column by its heading. Otherwise the user chooses.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from epip.errors import EpipError, input_error, shorten, some
from epip.io.formats.headings import SIGNALS, Meaning, meaning, meanings
from epip.io.formats.regions import RegionTable
from epip.io.tables.cells import flags, holds_flags, holds_numbers, is_missing, numbers
from epip.io.tables.layout import header_key

_CHOICES_SHOWN = 30
_NOT_GIVEN = -1
_LEAST_P = 1e-300


@dataclass(frozen=True)
class Offer:
    """What a table has by way of signal. With nothing at all, it tells only presence."""

    signals: tuple[int, ...] = ()
    """One sample's, the best first."""
    samples: dict[str, int] = field(default_factory=dict)
    """A column for each."""
    undecided: tuple[int, ...] = ()
    """Numbers of unknown meaning."""
    is_contrast: bool = False


def offer_of(found: RegionTable) -> Offer:
    table, tool = found.table, found.tool
    if tool is not None:
        signals = _positions(found, tool.signal)
        return Offer(signals, _tool_samples(found, tool.samples) if tool.samples else {})
    numeric = [at for at in found.others if holds_numbers(table, at)]
    if table.header and not numeric:
        return Offer(samples={table.label(at): at for at in found.others if holds_flags(table, at)})
    if table.header is None:
        after = table.positions.get("end", table.positions.get("place", 0))
        varying = [at for at in numeric if at > after and table.cells(at).n_unique() > 1]
        is_lone = "place" in table.positions and table.width == 2
        return Offer(tuple(varying)) if is_lone else Offer(undecided=tuple(varying))
    columns = [at for at in found.others if _meaning(found, at) != Meaning.DESCRIPTION]
    numeric = [at for at in numeric if at in columns]
    kinds = dict(zip(numeric, meanings([table.label(at) for at in numeric]), strict=True))
    kinds |= {at: Meaning.UNKNOWN for at in numeric if _is_a_cell_type(found, at)}
    unknown = [at for at in numeric if kinds[at] == Meaning.UNKNOWN]
    if signals := _positions(found, SIGNALS):
        return Offer(signals, undecided=tuple(numeric))
    if unknown and len(unknown) == len(numeric) and not _has_annotations(found, columns):
        if len({table.label(at) for at in unknown}) < len(unknown):
            raise input_error(table.source, "two clusters have the same name", "Rename one")
        return Offer(samples={table.label(at): at for at in unknown})
    if Meaning.CONTRAST in kinds.values():
        return Offer(undecided=tuple(numeric), is_contrast=True)
    if unknown or Meaning.MEASURE in kinds.values():
        is_lone = len(numeric) == 1 and not unknown
        return Offer(tuple(numeric)) if is_lone else Offer(undecided=tuple(numeric))
    return Offer(tuple(at for at in numeric if kinds[at] == Meaning.SIGNIFICANCE))


def chosen_column(found: RegionTable, name: str) -> int | None:
    """By its heading, the sample's name in it, its name in the format, or its number from 1."""
    table = found.table
    if name in (table.header or ()) or table.find(name) is not None:
        return table.headed(name)
    known = {header_key(n): at for n, at in (found.named | offer_of(found).samples).items()}
    if header_key(name) in known:
        return known[header_key(name)]
    number = re.fullmatch(r"(?:column)?(\d{1,4})", header_key(name))
    at = int(number[1]) - 1 if number else None
    could_be_a_cluster = table.header is not None and name.isdigit()
    return at if at in found.others and not could_be_a_cluster else None


def named_column(found: RegionTable, name: str) -> int:
    if (at := chosen_column(found, name)) is None:
        numeric = [at for at in found.others if holds_numbers(found.table, at)]
        remedy = f"Choose from {listed(found, numeric)}" if numeric else "Name no column"
        raise input_error(found.table.source, f"no column is headed {shorten(name)}", remedy)
    return at


def choice_needed(found: RegionTable, offer: Offer) -> EpipError:
    source = found.table.source
    if offer.is_contrast:
        problem = "this is a table of differences between conditions, not a sample's peaks"
        remedy = (
            "Give these regions with `enhancers`, beside all of the sample's peaks; or, if a "
            "column holds their signal, name it with `signal_column`: "
            + listed(found, offer.undecided)
        )
        return input_error(source, problem, remedy)
    problem = "it has a column for each of several samples"
    if not offer.samples:
        problem = "no heading says which column holds the signal"
    choices = listed(found, offer.samples.values() or offer.undecided)
    remedy = (
        f"Choose from {choices}, with `signal_column` or the sheet's column `column`. "
        "Several, with commas between them, are that many samples"
    )
    return input_error(source, problem, remedy)


def listed(found: RegionTable, columns: Iterable[int]) -> str:
    return some([found.table.label(at) for at in columns], _CHOICES_SHOWN)


def first_signal(found: RegionTable, columns: Iterable[int]) -> tuple[int, pl.Series] | None:
    """The first of the columns that varies, and its values."""
    table = found.table
    for at in columns:
        if holds_numbers(table, at) or table.cells(at).str.to_lowercase().eq_missing("nan").all():
            values = signal_in(found, at)
            if values.n_unique() > 1:
                _refuse_bare_p_values(found, at, values)
                return at, values
            if values[0] > 0:
                return None  # Filled in but constant; 0 and -1 stand for "not given".
    return None


def signal_in(found: RegionTable, at: int) -> pl.Series:
    """A column's numbers, such that more is stronger."""
    table = found.table
    if found.named.get("heights") == at:
        return table.text(at).str.split(",").cast(pl.List(pl.Float64), strict=False).list.max()
    if table.header and _meaning(found, at) == Meaning.SIGNIFICANCE:
        values = numbers(table, at)
        if "log" in header_key(table.label(at)) or not values.is_between(0, 1).all():
            return values.abs()
        return -values.clip(_LEAST_P).log10()
    values = numbers(table, at)
    unset = values == _NOT_GIVEN
    if found.named.get("signalValue") != at or not 0 < unset.sum() == (values < 0).sum() < len(
        values
    ):
        return values
    # HMMRATAC does not score the regions whose coverage is too high for its model.
    is_gapped, given = "thickStart" in found.named, values.filter(~unset)
    taken_as = "the strongest" if is_gapped else "middling"
    table.count_odd(unset, f"without a signal, taken as {taken_as}")
    return values.set(unset, 2 * given.sort()[-1] if is_gapped else given.median())


def sample_values(found: RegionTable, columns: Sequence[int]) -> list[pl.Series]:
    """Samples' columns of a matrix, in which a gap means no signal."""
    table = found.table
    values = [
        flags(table, at) if holds_flags(table, at) else numbers(table, at, required=False)
        for at in columns
    ]
    values = [column.alias(str(number)) for number, column in enumerate(values)]
    if gaps := [column.is_null() for column in values if column.has_nulls()]:
        is_short = table.widths <= max(columns)
        table.refuse(is_short, "the row is cut short", "Check that the file is whole")
        if not (found.tool and found.tool.are_called):
            table.count_odd(
                pl.select(pl.any_horizontal(gaps)).to_series(), "with a gap, taken as 0"
            )
    return [column.fill_null(0) for column in values]


def _positions(found: RegionTable, names: Iterable[str]) -> tuple[int, ...]:
    return tuple(at for name in names if (at := found.find(name)) is not None)


def _meaning(found: RegionTable, at: int) -> Meaning:
    header = found.table.header or []
    if at == 0 and header[:1] == ["X"]:  # R's name for row numbers that were read back in.
        return Meaning.DESCRIPTION
    return meaning(header[at]) if at < len(header) else Meaning.MEASURE


def _tool_samples(found: RegionTable, pattern: str) -> dict[str, int]:
    header = found.table.header or []
    matches = {at: re.fullmatch(pattern, cell, re.IGNORECASE) for at, cell in enumerate(header)}
    names = {at: match[match.lastindex or 0] for at, match in matches.items() if match}
    are_distinct = len(set(names.values())) == len(names)
    return {name if are_distinct else header[at]: at for at, name in names.items()}


def _is_a_cell_type(found: RegionTable, at: int) -> bool:
    """Granule and germinal-centre cells are GC too, but their counts are whole numbers."""
    return (
        found.table.label(at).upper() == "GC" and found.table.cells(at).str.contains(r"^\d+$").all()
    )


def _has_annotations(found: RegionTable, columns: Iterable[int]) -> bool:
    """Text beside the numbers suggests that they describe the peaks too."""
    table = found.table
    return any(
        not holds_numbers(table, at) and not is_missing(table.cells(at)).all() for at in columns
    )


def _refuse_bare_p_values(found: RegionTable, at: int, values: pl.Series) -> None:
    positive = values.filter(values > 0).sort()
    if values.is_between(0, 1).all() and positive[len(positive) // 4] < 1e-5 * positive[-1]:
        problem = f"{found.table.label(at)} looks like p-values, in which less is stronger"
        remedy = "Head it pvalue or, if it is a signal, name it with `signal_column`"
        raise input_error(found.table.source, problem, remedy)
