"""Peak files: BED, narrowPeak, broadPeak, gappedPeak, bedGraph, MACS, SEACR, HOMER and bigBed."""

from dataclasses import dataclass, replace

import polars as pl

from epip.errors import input_error
from epip.io.formats import bigfiles
from epip.io.formats.gff import is_gff
from epip.io.source import Source
from epip.io.tables.cells import (
    BED3,
    as_given,
    holds_numbers,
    intervals,
    numbers,
)
from epip.io.tables.layout import header_key
from epip.io.tables.table import Table, peek_layout, read_table

# HOMER puts the peak's name first.
_HOMER = tuple(replace(column, position=place) for place, column in enumerate(BED3, start=1))
_SIGNAL_HEADINGS = (
    *("signalValue", "signal", "fold_enrichment", "fold_change", "Normalized Tag Count"),
    *(
        "max signal",
        "total signal",
        "value",
        "pileup",
        "baseMean",
        "Conc",
        "score",
        "Peak Score",
        "count",
    ),
)
_DESCRIPTIONS = ("name", "id", "peak", "PeakID", "strand", "width", "length", "summit")
_STATISTICS = (
    "pValue",
    "qValue",
    "padj",
    "FDR",
    "log2FoldChange",
    "logFC",
    "thickStart",
    "abs_summit",
)
_PLACE = ("chrom", "start", "end")
_STRAND_CELLS = ("+", "-", ".", "*")


@dataclass(frozen=True)
class Peaks:
    table: pl.DataFrame
    """`chrom start end signal summit strength`, sorted, with a row for each summit.

    `signal` is the format's own. `strength` ranks peaks better where the format has such a column.
    A summit that the file does not give is null.
    """
    has_signal: bool
    """False if the file only tells presence; `signal` and `strength` are then 1."""
    is_coverage: bool = False
    """True for a bedGraph that tiles the genome, and so holds no peaks."""
    column: pl.DataFrame | None = None
    """`chrom start end value` for every row, closed ones too, if these are a table's column."""

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Peaks":
        """`summit` and `strength` may be missing. Of repeats of a summit, the strongest stays."""
        table = table.select(
            *_PLACE,
            "signal",
            summit=table.get_column("summit", default=pl.lit(None, pl.Int64)),
            strength=table.get_column("strength", default=table["signal"]),
        )
        table = _last_of_each(table, (*_PLACE, "summit"), "signal", "strength")
        if table["signal"].min() == table["signal"].max():
            return cls(table.with_columns(signal=1.0, strength=1.0), has_signal=False)
        return cls(table, has_signal=True)


def whole_peaks(table: pl.DataFrame) -> pl.DataFrame:
    """`chrom start end signal`: each interval once, with the signal of its highest summit."""
    return _last_of_each(table.select(*_PLACE, "signal"), _PLACE, "signal")


def read_peaks(source: Source) -> Peaks:
    table = _read(source)
    spans = intervals(table)
    signal = _signal(table, spans)
    found = spans.with_columns(signal=pl.lit(1.0) if signal is None else signal)
    if (summit := _summit(table, spans)) is not None:
        found = found.with_columns(summit=summit)
        if signal is not None and (significance := _significance(table)) is not None:
            # Some callers cap their p-values, and the signal then settles the order.
            share = signal / (signal.abs().max() or 1)
            found = found.with_columns(strength=significance * (1 + 1e-6 * share))
    peaks = Peaks.of(found)
    if not peaks.has_signal or table.width > 4 or not _tiles_the_genome(peaks.table):
        return peaks
    return replace(peaks, is_coverage=True)


def read_regions(source: Source) -> pl.DataFrame:
    """`chrom start end` of any BED-like file, in the file's order."""
    return intervals(_read(source))


def cluster_names(source: Source) -> list[str]:
    """The clusters of a table with a column of signal for each; empty for any other file."""
    if source.is_folder or bigfiles.is_big(source):
        return []
    layout = peek_layout(source, BED3)
    if layout is None or layout.header is None:
        return []
    keys = [header_key(name) for name in layout.header]
    if not {header_key(name) for name in (*_SIGNAL_HEADINGS, *_STATISTICS)}.isdisjoint(keys):
        return []
    others = {"", *map(header_key, _DESCRIPTIONS)}
    taken = layout.positions.values()
    return [
        name for at, name in enumerate(layout.header) if at not in taken and keys[at] not in others
    ]


def read_cluster_table(source: Source) -> pl.DataFrame:
    """`chrom start end`, then the signal in each of the source's columns, or of each cluster."""
    table = read_table(source, BED3)
    names = source.columns or cluster_names(source)
    return intervals(table).with_columns(numbers(table, table.headed(n)).alias(n) for n in names)


def read_region_columns(source: Source) -> pl.DataFrame:
    """`chrom start end`, then whatever else the file has."""
    table = _read(source)
    header = table.header or ([""] * table.positions["end"] + ["", "name"])
    others = {
        (header[at] if at < len(header) else "") or f"column_{at + 1}": at
        for at in range(table.width)
        if at not in table.positions.values()
    }
    spans = intervals(table)
    return spans.hstack(
        [as_given(table, at).alias(n) for n, at in others.items() if n not in spans]
    )


def _read(source: Source) -> Table:
    if bigfiles.is_big(source):
        source = bigfiles.bigbed_as_text(source)
    elif is_gff(source):
        raise input_error(source, "this is a gene annotation, not regions", "Give it with `genes`")
    return read_table(source, BED3, _HOMER)


def _last_of_each(table: pl.DataFrame, key: tuple[str, ...], *order: str) -> pl.DataFrame:
    same = pl.col(key)
    return table.sort(*key, *order).filter(pl.any_horizontal(same.ne_missing(same.shift(-1))))


def _summit(table: Table, spans: pl.DataFrame) -> pl.Series | None:
    """From narrowPeak's offset, MACS's `abs_summit` or SEACR's highest stretch."""
    first, start = table.positions["end"] - 2, spans["start"]
    if (column := table.find("abs_summit")) is not None:
        summit = _integers(table, column) - 1
    elif (column := table.find("peak", "summit")) is not None:
        given = _integers(table, column)
        summit = given.zip_with((given >= spans["end"] - start).fill_null(False), start + given)
    elif _is_narrow_peak(table) and not _has_thick_part(table, first, spans):
        summit = start + _integers(table, first + 9)
    elif _is_seacr(table, first):
        ends = table.cells(first + 5).str.extract_groups(r":(\d+)-(\d+)$").struct.unnest()
        summit = ends.cast(pl.Int64, strict=False).sum_horizontal() // 2
    else:
        return None
    inside = ((summit >= start) & (summit <= spans["end"])).fill_null(False)
    return summit.clip(upper_bound=spans["end"] - 1).set(~inside, None) if inside.any() else None


def _significance(table: Table) -> pl.Series | None:
    """-log10 p at the summit.

    MACS's signal is enrichment over the local background, which is high where chromatin is active,
    so it ranks the best enhancers low.
    """
    column = table.find("pValue", "-log10(pvalue)")
    if column is None and _is_narrow_peak(table):
        column = table.positions["end"] + 5
    if column is None or not holds_numbers(table, column):
        return None
    values = numbers(table, column, required=False)
    is_logged = not values.has_nulls() and (values >= 0).all() and (values > 1).any()
    return values if is_logged and values.n_unique() > 1 else None


def _is_narrow_peak(table: Table) -> bool:
    """IDR adds columns to the ten."""
    first = table.positions["end"] - 2
    return (
        table.header is None
        and table.width - first >= 10
        and table.width - first not in (12, 15)
        and all(holds_numbers(table, first + at) for at in (6, 9))
    )


def _is_seacr(table: Table, first: int) -> bool:
    """Total signal, height, and where the height is."""
    return table.width - first == 6 and table.cells(first + 5).str.contains(r":\d+-\d+$").all()


def _integers(table: Table, column: int) -> pl.Series:
    if not holds_numbers(table, column):
        return pl.repeat(None, len(table), dtype=pl.Int64, eager=True)
    return numbers(table, column, required=False).cast(pl.Int64, strict=False)


def _signal(table: Table, spans: pl.DataFrame) -> pl.Series | None:
    """The first column that is a signal in this format and that varies."""
    for column in _signal_columns(table, spans):
        if holds_numbers(table, column) or _all_nan(table, column):
            values = numbers(table, column)
            if values.n_unique() > 1:
                return None if _numbers_the_rows(table, column, values) else values
            if values[0] > 0:
                return None  # Filled in but constant; 0 and -1 stand for "not given".
    return None


def _signal_columns(table: Table, spans: pl.DataFrame) -> list[int]:
    named = [at for name in _SIGNAL_HEADINGS if (at := table.find(name)) is not None]
    if named:
        return named
    first = table.positions["end"] - 2  # 1 after a column of row names, or HOMER's peak names.
    width = table.width - first
    if (width > 4 and table.cells(first + 3).is_in(_STRAND_CELLS[:2]).all() and first) or _is_seacr(
        table, first
    ):
        offsets = [4]
    elif width == 15 and _has_thick_part(table, first, spans):
        offsets = [12, 13, 4]  # gappedPeak.
    elif width >= 7 and not _has_thick_part(table, first, spans):
        offsets = [6, 7, 4]  # narrowPeak and broadPeak: signal, p-value, score.
    else:
        offsets = [4] if width > 4 and holds_numbers(table, first + 4) else [3]
    not_signals = {table.find(name) for name in (*_DESCRIPTIONS, *_STATISTICS)}
    return [first + at for at in offsets if at < width and first + at not in not_signals]


def _has_thick_part(table: Table, first: int, spans: pl.DataFrame) -> bool:
    """In BED8 and wider, columns 7 and 8 are coordinates (or 0), where a peak file has signal."""
    start, end = (table.cells(first + at).cast(pl.Float64, strict=False) for at in (6, 7))
    inside = (start >= spans["start"]) & (end >= start) & (end <= spans["end"])
    return (inside | ((start == 0) & (end == 0))).fill_null(False).all()


def _all_nan(table: Table, column: int) -> bool:
    return table.cells(column).str.to_lowercase().eq_missing("nan").all()


def _numbers_the_rows(table: Table, column: int, values: pl.Series) -> bool:
    """A fourth column that counts 1, 2, 3... names the peaks."""
    ordered = values.sort()
    return column == 3 and not table.header and ordered[0] in (0, 1) and (ordered.diff() == 1).all()


def _tiles_the_genome(frame: pl.DataFrame) -> bool:
    gaps = (pl.col("start").shift(-1) - pl.col("end")).over("chrom")
    widths = pl.col("end") - pl.col("start")
    return bool(frame.select(((gaps == 0).mean() > 0.9) & (gaps.sum() < widths.sum())).item())
