"""Peaks with their signal, summit and strength, from any table of regions."""

from dataclasses import dataclass, replace

import polars as pl

from epip.arrays import Floats
from epip.errors import input_error
from epip.intervals.overlaps import PLACE
from epip.io.formats.headings import Meaning, meaning
from epip.io.formats.regions import RegionTable
from epip.io.formats.scale import Scale
from epip.io.formats.signal import (
    choice_needed,
    first_signal,
    named_column,
    offer_of,
    sample_values,
    signal_in,
)
from epip.io.source import Source
from epip.io.tables.cells import holds_numbers, numbers
from epip.io.tables.table import Table

_P_VALUES = ("pValue", "-log10(pvalue)")


@dataclass(frozen=True)
class Peaks:
    table: pl.DataFrame
    """`chrom start end signal summit strength`, sorted, with a row for each summit.

    `signal` is the format's own. `strength` ranks peaks better where the format has such a column.
    A summit that the file does not give is null.
    """
    has_signal: bool
    """False if the file only tells presence; `signal` and `strength` are then 1."""
    column: pl.DataFrame | None = None
    """`chrom start end value` for every row, closed ones too, if these are a table's column."""
    scale: Scale | None = None
    """That of the whole table, if it was read as one. `column` is then linear."""
    outside: float | None = None
    """The library's reads outside the table's rows, if `epip count` recorded them."""

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Peaks":
        """`summit` and `strength` may be missing. Of repeats of a summit, the strongest stays."""
        table = table.select(
            *PLACE,
            "signal",
            summit=table.get_column("summit", default=pl.lit(None, pl.Int64)),
            strength=table.get_column("strength", default=table["signal"]),
        )
        table = _last_of_each(table, (*PLACE, "summit"), "signal", "strength")
        if table["signal"].min() == table["signal"].max():
            return cls(table.with_columns(signal=1.0, strength=1.0), has_signal=False)
        return cls(table, has_signal=True)


def whole_peaks(table: pl.DataFrame) -> pl.DataFrame:
    """`chrom start end signal`: each interval once, with the signal of its highest summit."""
    return _last_of_each(table.select(*PLACE, "signal"), PLACE, "signal")


def read_peaks(source: Source) -> Peaks:
    """Of one sample. Its column, in a table that has several, is `source.column`."""
    found = RegionTable.read(source)
    rows, offer = found.spans, offer_of(found)
    if source.column is None and (
        len(offer.samples) > 1 or (offer.undecided and not offer.signals)
    ):
        raise choice_needed(found, offer)
    if source.column is not None or offer.samples:
        at = named_column(found, source.column or next(iter(offer.samples)))
        source.reading.signal = found.label(at)
        found.table.name_unused(at)
        if at in found.named.values() or meaning(found.table.label(at)) == Meaning.SIGNIFICANCE:
            return Peaks.of(_with_summits(found, rows.with_columns(signal=signal_in(found, at))))
        return peaks_above(source, rows.with_columns(value=sample_values(found, [at])[0]), 0)
    column, signal = first_signal(found, offer.signals) or (None, None)
    source.reading.signal = "none" if column is None else found.label(column)
    rows = _with_summits(found, rows.with_columns(signal=pl.lit(1.0) if signal is None else signal))
    used = [column, found.find("abs_summit", "peak", "summit") if "summit" in rows else None]
    if "summit" in rows and signal is not None and (p := _significance(found)) is not None:
        used.append(found.find(*_P_VALUES))
        # Some callers cap their p-values, and the signal then settles the order.
        rows = rows.with_columns(strength=p * (1 + 1e-6 * signal / (signal.abs().max() or 1)))
        source.reading.signal += ", ranked by -log10 p"
    found.table.name_unused(*used)
    return Peaks.of(rows)


def peaks_above(source: Source, column: pl.DataFrame, floor: float) -> Peaks:
    """The rows of a sample's `chrom start end value` at which it is open."""
    peaks = column.rename({"value": "signal"}).filter(pl.col("signal") > floor)
    if peaks.is_empty():
        problem = f"{source.column or 'its column'} has no positive signal"
        raise input_error(source, problem, "Remove the column, or choose another")
    return replace(Peaks.of(peaks), column=column)


def sample_columns(source: Source) -> list[str]:
    """The samples of a table with a column of signal for each; empty for any other file."""
    opening = RegionTable.peek(source)
    return [] if opening is None else list(offer_of(opening).samples)


@dataclass(frozen=True)
class SampleColumns:
    places: pl.DataFrame
    values: Floats
    """A column for each of `source.columns`."""
    headings: list[str]
    are_called: bool
    """Whether a sample has a value only where it has a peak."""


def read_sample_columns(source: Source) -> SampleColumns:
    found = RegionTable.read(source)
    header = {name: at for at, name in enumerate(found.table.header or ())}
    known = offer_of(found).samples | header
    columns = [known[n] if n in known else named_column(found, n) for n in source.columns]
    values = pl.DataFrame(sample_values(found, columns)).to_numpy()
    found.table.name_unused(*columns)
    are_called = found.tool is not None and found.tool.are_called
    return SampleColumns(found.spans, values, list(map(found.label, columns)), are_called)


def _last_of_each(table: pl.DataFrame, key: tuple[str, ...], *order: str) -> pl.DataFrame:
    same = pl.col(key)
    return table.sort(*key, *order).filter(pl.any_horizontal(same.ne_missing(same.shift(-1))))


def _with_summits(found: RegionTable, rows: pl.DataFrame) -> pl.DataFrame:
    """From narrowPeak's offset, MACS's `abs_summit` or SEACR's highest stretch."""
    table, start, end = found.table, rows["start"], rows["end"]
    if (column := found.find("abs_summit")) is not None:
        summit = _integers(table, column) - 1
    elif (column := found.find("peak", "summit")) is not None:
        given = _integers(table, column)
        summit = given.zip_with((given >= end - start).fill_null(False), start + given)
    elif (column := found.named.get("highest")) is not None:
        ends = table.cells(column).str.extract_groups(r":(\d+)-(\d+)(?:,|$)").struct.unnest()
        summit = ends.cast(pl.Int64, strict=False).sum_horizontal() // 2
    else:
        return rows
    inside = ((summit >= start) & (summit <= end)).fill_null(False)
    if not inside.any():
        return rows
    return rows.with_columns(summit=summit.clip(upper_bound=end - 1).set(~inside, None))


def _significance(found: RegionTable) -> pl.Series | None:
    """-log10 p at the summit.

    MACS's signal is enrichment over the local background, which is high where chromatin is active,
    so it ranks the best enhancers low.
    """
    column = found.find(*_P_VALUES)
    if column is None or not holds_numbers(found.table, column):
        return None
    values = numbers(found.table, column, required=False)
    is_logged = not values.has_nulls() and (values >= 0).all() and (values > 1).any()
    return values if is_logged and values.n_unique() > 1 else None


def _integers(table: Table, column: int) -> pl.Series:
    if not holds_numbers(table, column):
        return pl.repeat(None, len(table), dtype=pl.Int64, eager=True)
    return numbers(table, column, required=False).cast(pl.Int64, strict=False)
