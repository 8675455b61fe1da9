"""Find the separator, the header and the first row of a table as people save them."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

NumberedRows = Sequence[tuple[int, list[str]]]

LINES_TO_INSPECT = 120
WHITESPACE = " "
_LONGEST_TITLE = 20
_FEW_TABS = 5
SEPARATORS = ("\t", ";", ",", "|", WHITESPACE)
_COMMENT = re.compile(r"#(?!\d+$)")
_NUMBER = re.compile(r"[+-]?(\d[\d,.' \u00a0\u202f]*|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Column:
    """A column that a format needs."""

    name: str
    aliases: tuple[str, ...] = ()
    position: int | None = None
    """Where it stands in a file without a header; None if a header is required."""
    numeric: bool = False
    pattern: re.Pattern[str] | None = None
    """What its cells look like, for a lone column that is found by that and not by its heading."""
    like: re.Pattern[str] | None = None
    """What the `header_key` of any other heading for it looks like."""
    chosen: str | None = None
    """The heading that the user gave it, which goes before the others."""

    @cached_property
    def keys(self) -> tuple[str, ...]:
        names = (*filter(None, [self.chosen]), self.name, *self.aliases)
        return tuple(map(header_key, names))

    def among(self, keys: Sequence[str]) -> int | None:
        """Its position in a header of these keys."""
        alike = (at for at, key in enumerate(keys) if self.like and self.like.fullmatch(key))
        return next((keys.index(key) for key in self.keys if key in keys), next(alike, None))


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str] | None
    first_line: int
    """Data starts at or after this line."""
    positions: dict[str, int]
    above: list[str] | None = None
    """Without a known header: the row over the data, if it has a cell for each column."""


@lru_cache(maxsize=1 << 14)
def header_key(cell: str) -> str:
    """A header cell without case, spaces or punctuation: `#Chrom Start` is `chromstart`."""
    return re.sub(r"[\W_]", "", cell).casefold()


def is_number(cell: str) -> bool:
    return len(cell) < 40 and _NUMBER.fullmatch(cell) is not None


def split_line(text: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        text = text.replace("\t", " ").strip()
    if '"' not in text:
        return [cell.strip() for cell in text.split(None if separator == WHITESPACE else separator)]
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        cells = text.split(separator)
    return [cell.strip() for cell in cells]


def find_layout(lines: Sequence[tuple[int, str]], columns: Sequence[Column]) -> Layout | None:
    """The reading of a file's first lines under which most of them hold the columns."""
    best, best_fit = None, 0.0
    tabs = {text.count("\t") for _, text in lines}
    # A wide table of tabs is one, whatever its cells would make if they were split otherwise.
    for separator in SEPARATORS[:1] if len(tabs) == 1 and tabs.pop() > _FEW_TABS else SEPARATORS:
        rows = [(line, split_line(text, separator)) for line, text in lines]
        if (layout := layout_of_cells(rows, columns, separator)) is not None:
            data = [cells for line, cells in rows if line >= layout.first_line]
            # Split at white space, a row with an empty cell would fit better, but shifted.
            if separator == "\t" and {len(cells) for cells in data} == {
                len(layout.header or ())
            } != {1}:
                return layout
            fit = sum(_holds(cells, columns, layout.positions) for cells in data) + 0.5
            if fit > best_fit:
                best, best_fit = layout, fit
    return best


def layout_of_cells(
    rows: NumberedRows, columns: Sequence[Column], separator: str = ""
) -> Layout | None:
    if columns[0].pattern is not None:
        return _by_pattern(rows, columns[0].name, columns[0].pattern, separator)
    return _by_header(rows, columns, separator) or _by_position(rows, columns, separator)


def _by_header(rows: NumberedRows, columns: Sequence[Column], separator: str) -> Layout | None:
    for index, (line, cells) in enumerate(rows):
        if _is_positional_data(cells, columns):
            return None
        keys = [header_key(cell) for cell in cells]
        # A title may have the words of a heading among its own.
        is_title = len(cells) == 1 and columns[0].like is not None
        if not is_title and all(column.among(keys) is not None for column in columns):
            header = cells[1:] if cells[0] == "#" and separator == WHITESPACE else cells
            data = [cells for _, cells in rows[index + 1 :]]
            header = _with_row_names(header, data, all(column.numeric for column in columns))
            keys = [header_key(cell) for cell in header]
            positions = {column.name: column.among(keys) or 0 for column in columns}
            if cells[0].startswith("#") and _fit_by_position_only(data, columns, positions):
                continue  # A converter kept the comments of the file that it started from.
            return Layout(separator, header, line + 1, positions)
    return None


def _fit_by_position_only(
    data: list[list[str]], columns: Sequence[Column], positions: dict[str, int]
) -> bool:
    return not any(_holds(cells, columns, positions) for cells in data) and any(
        _is_positional_data(cells, columns) for cells in data
    )


def _with_row_names(header: list[str], data: list[list[str]], may_be_words: bool) -> list[str]:
    """R's write.table names or numbers the rows in a first column that has no header cell."""
    numbered = bool(data) and all(len(row) == len(header) + 1 and row[-1] for row in data)
    names = {row[0] for row in data if row and (may_be_words or row[0].isdigit())}
    if numbered and len(names) == len(data) > 1:
        return ["", *header]
    return header


def _by_position(rows: NumberedRows, columns: Sequence[Column], separator: str) -> Layout | None:
    fitting = sum(_is_positional_data(cells, columns) for _, cells in rows)
    others = sum(len(cells) > 1 and not cells[0].startswith("#") for _, cells in rows)
    if 10 * fitting <= max(others - _LONGEST_TITLE, 0):
        return None  # In a wide table, a few rows have numbers in those places by chance.
    positions = {column.name: column.position or 0 for column in columns}
    numeric = [positions[column.name] for column in columns if column.numeric]
    # A faulty first row must be refused, not skipped as a title: any number in place marks data.
    first = next(
        line
        for line, cells in rows
        if cells
        and not cells[0].startswith("#")
        and (
            any(is_number(cells[place]) for place in numeric if place < len(cells))
            or (not numeric and _is_positional_data(cells, columns))
        )
    )
    skipped = sum(line < first and not cells[0].startswith("#") for line, cells in rows if cells)
    if skipped > max(_LONGEST_TITLE, len(rows) - skipped):
        return None  # Only a row of totals, or the like, has this shape.
    return Layout(separator, None, first, positions, _row_above(rows, first))


def _by_pattern(
    rows: NumberedRows, name: str, pattern: re.Pattern[str], separator: str
) -> Layout | None:
    for line, cells in rows:
        for at, cell in enumerate(cells):
            if pattern.fullmatch(cell) and not cells[0].startswith("#"):
                first = _first_under_words(rows, line, at)
                return Layout(separator, _row_above(rows, first, at), first, {name: at})
    return None


def _first_under_words(rows: NumberedRows, found: int, names: int) -> int:
    """Rows without a word between a header and the first good row are faulty data, not a header."""
    width, first = next(len(cells) for line, cells in rows if line == found), found
    for line, cells in reversed([row for row in rows if row[0] < found and any(row[1])]):
        others = [cell for at, cell in enumerate(cells) if at != names]
        if len(cells) != width or cells[0].startswith("#") or not others or not all(others):
            break
        if any(map(str.isalpha, "".join(others))):
            return first
        first = line
    return found


def _row_above(rows: NumberedRows, first: int, names: int = 0) -> list[str] | None:
    """Only the cell over the rows' `names` may be empty."""
    above = [cells for line, cells in rows if line < first and any(cells)]
    data = [cells for line, cells in rows if line >= first and any(cells)]
    if not above or not all(cell for at, cell in enumerate(above[-1]) if at not in (0, names)):
        return None
    # R leaves out the cell over the rows' names.
    fitting = [["", *above[-1]]] * (not above[-1][0].startswith("#")) + [above[-1]]
    return next((cells for cells in fitting if len(cells) == len(data[0])), None)


def _is_positional_data(cells: list[str], columns: Sequence[Column]) -> bool:
    positions = {c.name: c.position for c in columns if c.position is not None}
    return len(positions) == len(columns) and _holds(cells, columns, positions)


def _holds(cells: list[str], columns: Sequence[Column], positions: dict[str, int]) -> bool:
    if len(cells) <= max(positions.values()) or _COMMENT.match(cells[0]):
        return False
    return all(
        column.pattern.fullmatch(cells[positions[column.name]])
        if column.pattern
        else not column.numeric or is_number(cells[positions[column.name]])
        for column in columns
    )
