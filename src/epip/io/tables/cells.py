"""Turn a table's cells into numbers, coordinates and strands, or blame the cell."""

import math

import polars as pl

from epip.intervals.chromosomes import canonical_names
from epip.intervals.overlaps import PLACE
from epip.io.tables.layout import Column
from epip.io.tables.table import Table
from epip.reading import FROM_0, FROM_1

MAX_COORDINATE = 2**31 - 1
MISSING = ("", ".", "na", "nan", "n/a", "#n/a", "null", "none", "-")

CHROM = Column("chrom", ("chr", "chromosome", "seqnames", "seqname", "chrom name", "contig"), 0)
START = Column("start", ("chromStart", "begin", "start position", "txStart"), 1, numeric=True)
END = Column("end", ("chromEnd", "stop", "end position", "txEnd"), 2, numeric=True)
BED3 = (CHROM, START, END)

_SPACED_THOUSANDS = r"^-?\d{1,3}([ '\u00a0\u202f]\d{3})+([.,]\d+)?$"
# The SAM specification's rule for the name of a sequence.
_CONTIG = r"^[0-9A-Za-z!#$%&+./:;?@^_|~-][0-9A-Za-z!#$%&*+./:;=?@^_|~-]*$"
_SUMMARY_ROW = r"(?i)^(totals?|sum|mean|average):?$"
_IN_FULL = "Write coordinates as whole numbers, in full"
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_ROWS_SAMPLED, _ROWS_AT_ONCE = 2_000, 100_000
_STRANDS = {
    **dict.fromkeys(("+", "1", "1.0", "+1", "plus", "forward"), "+"),
    **dict.fromkeys(("-", "\u2212", "\u2013", "-1", "-1.0", "\u22121", "minus", "reverse"), "-"),
}


def numbers(
    table: Table, column: int | str, *, required: bool = True, infinite: float | None = None
) -> pl.Series:
    """Finite numbers; unless `required`, null for a cell such as NA.

    An infinite one is refused, unless `infinite` stands for it.
    """
    cells = _numeric_or_text(table, column)
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() > cells.null_count():
        values = _plain_notation(table, cells).cast(pl.Float64, strict=False)
    if infinite is not None:
        values = values.replace({math.inf: infinite, -math.inf: -infinite})
    bad = ~values.is_finite().fill_null(False)
    if not required and bad.any():
        values = values.fill_nan(None)
        bad &= ~is_missing(cells)
    table.refuse(bad, f"{cells.name} is {{}}, not a number", "Correct or remove the row", cells)
    return values


def holds_numbers(table: Table, column: int) -> bool:
    """Whether a column is meant to be numeric, even if some of its cells are faulty."""
    cells = _numeric_or_text(table, column).gather_every(len(table) // _ROWS_SAMPLED + 1)
    if cells.dtype.is_numeric():
        return cells.is_finite().any()
    numeric = cells.str.contains(r"^[+\u2212-]?\.?\d[\d.,' ]*([eE][+-]?\d+)?$").sum()
    return numeric > 0 and 2 * numeric >= (~cells.str.to_lowercase().is_in(MISSING)).sum()


def holds_flags(table: Table, column: int) -> bool:
    """Whether a column says only true or false."""
    words = table.head(_ROWS_SAMPLED).cells(column).drop_nulls().str.to_lowercase()
    return len(words) > 0 and words.is_in(_FLAGS.keys()).all()


def flags(table: Table, column: int) -> pl.Series:
    """Such a column as 1 and 0."""
    cells = table.cells(column)
    values = cells.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Float64)
    bad = values.is_null() & ~is_missing(cells)
    table.refuse(
        bad, f"{cells.name} is {{}}, not true or false", "Correct or remove the row", cells
    )
    return values


def coordinates(table: Table, column: int | str) -> pl.Series:
    cells = _numeric_or_text(table, column)
    values = cells.cast(pl.Int64, strict=False)
    if cells.dtype.is_numeric():
        values = _whole(table, cells, cells.cast(pl.Float64))
    elif values.null_count():
        values = _loose_coordinates(table, cells)
    table.refuse(
        (values < 0) | (values > MAX_COORDINATE),
        f"{cells.name} is {{}}, outside 0 to {MAX_COORDINATE:,}",
        "Correct or remove the row",
        cells,
    )
    return values.cast(pl.Int64)


def chromosomes(table: Table, column: int | str = "chrom") -> pl.Series:
    names = table.text(column)
    distinct = names.unique()
    odd = distinct.filter(~distinct.str.contains(_CONTIG) | distinct.str.contains(_SUMMARY_ROW))
    if len(odd):
        table.refuse(
            names.is_in(odd.implode()), "{} is not a chromosome", "Correct or remove the row", names
        )
    return canonical_names(names)


def is_missing(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.to_lowercase().fill_null("").is_in(MISSING)


def intervals(
    table: Table, names: tuple[str, str, str] = PLACE, *, from_one: bool = False
) -> pl.DataFrame:
    """`chrom start end`, 0-based and half-open. An empty interval becomes its next base."""
    start, end = coordinates(table, names[1]), coordinates(table, names[2])
    if (start > end).any():
        problem, shown = "start and end are {}: the start is after the end", f"{names[1]}"
        spans = (start.cast(pl.String) + "-" + end.cast(pl.String)).alias(shown)
        table.refuse(start > end, problem, "Swap them, or check the order of the columns", spans)
    from_one = from_one or _includes_both_ends(table, end - start)
    table.source.reading.coordinates = FROM_1 if from_one else FROM_0
    if from_one:
        start = (start - 1).clip(0)
    frame = pl.DataFrame({"chrom": chromosomes(table, names[0]), "start": start, "end": end})
    return frame.with_columns(end=pl.max_horizontal("end", pl.col("start") + 1))


def strands(table: Table, column: int | str, *, required: bool = True) -> pl.Series:
    cells = table.cells(column)
    spelled = cells.str.to_lowercase().str.strip_prefix("'")
    values = spelled.replace_strict(_STRANDS, default=None, return_dtype=pl.String)
    bad = values.is_null()
    if not required:
        bad &= ~spelled.fill_null("").is_in((*MISSING, "*", "?", "0"))
    table.refuse(
        bad,
        "the strand is {}, not + or -",
        "Give each row its strand, or check that this is the right file",
        cells,
    )
    return values.alias("strand")


def as_given(table: Table, column: int) -> pl.Series:
    """Numbers only where they would be written back as they came, so `007` stays text."""
    cells = table.values(column)
    for dtype in () if table.is_typed else (pl.Int64, pl.Float64):
        parts = (cells[at : at + _ROWS_AT_ONCE] for at in range(0, len(cells), _ROWS_AT_ONCE))
        if all(p.cast(dtype, strict=False).cast(pl.String).eq_missing(p).all() for p in parts):
            return cells.cast(dtype).alias(table.label(column))
    return cells.alias(table.label(column))


def _includes_both_ends(table: Table, span: pl.Series) -> bool:
    """As the width shows in tables from R's GRanges."""
    width = table.find("width", "length")
    return width is not None and (
        _numeric_or_text(table, width).cast(pl.Float64, strict=False).eq_missing(span + 1).all()
    )


def _loose_coordinates(table: Table, cells: pl.Series) -> pl.Series:
    rounded = cells.str.contains(r"^\d[.,]\d\dE\+\d+$")
    if rounded.all():  # Excel's Scientific format, set on the whole column.
        table.refuse(
            rounded, f"{cells.name} is {{}}, which a spreadsheet has rounded", _IN_FULL, cells
        )
    grouped = cells.str.contains(r"^\d{1,3}([,.' \u00a0\u202f]\d{3})+$")
    unclear = grouped & cells.str.contains(r"^\d+\.000$")
    if not (grouped & ~unclear).any():
        table.refuse(unclear, f"{cells.name} is {{}}, which has two readings", _IN_FULL, cells)
    plain = cells.str.replace_all(r"\D", "").zip_with(grouped.fill_null(False), cells)
    return _whole(table, cells, plain.str.replace(r",(0{1,2})$", "").cast(pl.Float64, strict=False))


def _numeric_or_text(table: Table, column: int | str) -> pl.Series:
    values = table.values(column)
    return values if values.dtype.is_integer() or values.dtype.is_float() else table.cells(column)


def _whole(table: Table, cells: pl.Series, values: pl.Series) -> pl.Series:
    whole = (values.is_finite() & (values == values.floor())).fill_null(False)
    table.refuse(~whole, f"{cells.name} is {{}}, not a whole number", _IN_FULL, cells)
    return values


def _plain_notation(table: Table, cells: pl.Series) -> pl.Series:
    """Remove thousands separators and decimal commas, where the column shows which is which."""
    spaced = cells.str.contains(_SPACED_THOUSANDS).fill_null(False)
    cells = cells.str.replace_all(r"[ '\u00a0\u202f]", "").zip_with(spaced, cells)
    cells = cells.str.replace("\u2212", "-", literal=True)
    has_comma = cells.str.contains(r"\d,\d")
    thousands = cells.str.contains(r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$")
    if (has_comma & ~thousands).any():
        decimal = cells.str.contains(r"^-?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][+-]?\d+)?$")
        plain = cells.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        return plain.zip_with(decimal.fill_null(False), cells)
    if not cells.str.contains(r"\d\.\d|,\d{3},").any():
        problem = f"{cells.name} is {{}}, where the comma may mark decimals or thousands"
        table.refuse(has_comma, problem, "Write numbers as in 1234.5", cells)
    return cells.str.replace_all(",", "", literal=True)
