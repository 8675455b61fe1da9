"""Read a table. Every tabular format is a set of columns given to `read_table`."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from epip.errors import EpipError, input_error, shorten, some
from epip.io.roles import ROLES, answer
from epip.io.source import Source
from epip.io.tables.layout import (
    LINES_TO_INSPECT,
    WHITESPACE,
    Column,
    Layout,
    find_layout,
    header_key,
    layout_of_cells,
)
from epip.io.tables.text import (
    MAX_ROWS,
    MAX_STREAM_BYTES,
    MAX_TABLE_BYTES,
    first_lines,
    line_blocks,
    read_lines,
)
from epip.io.tables.typed import as_text, is_typed, literal_name, open_typed

MAX_COLUMNS = 5_000
_HEADINGS_SHOWN = 30
_NOT_DATA = r'^[\s,;|"]*$|^"?(?i:track|browser)[ \t]+\w+[ =]|^"?(?i:track)"?[\s,;]*$|^"?sep=.'
# pandas numbers the columns of a table that had no header.
_COLUMN_NUMBERS = r'^("")?[\t,; ]?"?0"?[\t,; ]"?1"?[\t,; ]"?2"?([\t,; ]"?3"?([\t,; ]|$)|$)'
# A writer that quotes cells never leaves one like this, so here quotes are only text.
_QUOTED_WORD = r'(^|\t)"[^"\t]+" *[^"\s]'
_OPENING_BYTES = 1 << 18
_LONG_BYTES = 1 << 24
COMMENT = r'^\s*"?#'
COLUMN_NUMBER = re.compile(r"(?:column)?([1-9]\d{0,3})")


@dataclass(frozen=True)
class Table:
    """The data rows of a table, with what is needed to blame a cell."""

    source: Source
    lines: pl.Series
    rows: pl.Series | pl.DataFrame
    """From text, a list of cells for each row; otherwise, typed columns."""
    header: list[str] | None
    positions: dict[str, int]
    above: list[str] | None = None
    """As in `Layout`."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def widths(self) -> pl.Series:
        """The number of cells in each row."""
        if isinstance(self.rows, pl.Series):
            return self.rows.list.len()
        return pl.repeat(self.rows.width, len(self), eager=True)

    @cached_property
    def width(self) -> int:
        """The number of columns, less empty ones at the right."""
        width = int(self.widths.to_numpy().max(initial=0))
        while width > max(len(self.header or ()), 1) and self.cells(width - 1).is_null().all():
            width -= 1
        return width

    def find(self, *names: str) -> int | None:
        """The position of the first of these headings that the file has."""
        keys = [header_key(cell) for cell in self.header or ()]
        return next((keys.index(key) for key in map(header_key, names) if key in keys), None)

    def role(self, role: str, *headings: str) -> int | None:
        """The column that the user gave this role, or else the first of `headings`."""
        if not self.is_answered(role):
            given_away = {self._chosen(other) for other, _ in self.source.roles.headings}
            return next(
                (at for h in headings if (at := self.find(h)) not in {None, *given_away}), None
            )
        return self._chosen(role)

    def is_answered(self, role: str) -> bool:
        return self.source.roles.get(role) == "" or self._chosen(role) is not None

    def _chosen(self, role: str) -> int | None:
        if not (heading := self.source.roles.get(role)):
            return None
        if self.header is None:
            number = COLUMN_NUMBER.fullmatch(header_key(heading))
            return int(number[1]) - 1 if number and int(number[1]) <= self.width else None
        return None if self.find(heading) is None else self.headed(heading)

    def ask(self, role: str, candidates: Sequence[int], what: str) -> None:
        """Stop if unused columns could fill an empty role, unless the user has answered."""
        if candidates and not self.is_answered(role):
            raise question(self.source, role, [self.label(at) for at in candidates], what)

    def others(self, *used: int | None) -> list[int]:
        """The columns besides these and those that the format needs."""
        taken = {*self.positions.values(), *used}
        return [at for at in range(self.width) if at not in taken]

    def name_unused(self, *used: int | None) -> None:
        """Put on record the headings of `others`."""
        header = self.header or ()
        taken = {*self.positions.values(), *used}
        self.source.reading.unused = tuple(
            name for at, name in enumerate(header) if name and at not in taken
        )

    def headed(self, name: str) -> int:
        """The position of a column that the user named."""
        header = self.header or []
        same = [at for at, cell in enumerate(header) if cell == name] or [
            at for at, cell in enumerate(header) if header_key(cell) == header_key(name)
        ]
        if len(same) == 1:
            return same[0]
        if same:
            raise input_error(self.source, f"two columns could be {shorten(name)}", "Rename one")
        others = [cell for at, cell in enumerate(header) if at not in self.positions.values()]
        remedy = f"Choose from {', '.join(others[:_HEADINGS_SHOWN])}" if others else "Add a header"
        raise input_error(self.source, f"no column is headed {shorten(name)}", remedy)

    @property
    def is_typed(self) -> bool:
        return isinstance(self.rows, pl.DataFrame)

    def values(self, column: int | str) -> pl.Series:
        """A column in its own type, null where the cell is empty or absent."""
        position = self.positions[column] if isinstance(column, str) else column
        if isinstance(self.rows, pl.Series):
            values = self.rows.list.get(position, null_on_oob=True)
        elif position < self.rows.width:
            values = self.rows.to_series(position)
        else:
            values = pl.repeat(None, len(self), dtype=pl.String, eager=True)
        values = values.alias(literal_name(self.label(column)))
        if values.dtype != pl.String:
            return values
        values = values.str.strip_chars()
        return values.replace("", None) if (values == "").any() else values

    def cells(self, column: int | str) -> pl.Series:
        """The same as text."""
        return as_text(self.values(column))

    def text(self, column: int | str) -> pl.Series:
        """A column that must be filled in."""
        cells = self.cells(column)
        self.refuse(cells.is_null(), f"{cells.name} is missing", "Fill it in or remove the row")
        return cells

    def label(self, column: int | str) -> str:
        if isinstance(column, str):
            return column
        named = self.header is not None and column < len(self.header) and self.header[column]
        return named or f"column {column + 1}"

    def refuse(
        self, bad: pl.Series, problem: str, remedy: str, cells: pl.Series | None = None
    ) -> None:
        """Raise for the first bad row, if any. `{}` in `problem` stands for its cell."""
        rows = bad.fill_null(False).arg_true()
        if len(rows):
            if cells is not None:
                problem = problem.replace("{}", shorten(cells[rows[0]]), 1)
            others = f" (and {len(rows) - 1:,} more rows like it)" if len(rows) > 1 else ""
            raise input_error(self.source, problem + others, remedy, self.lines[rows[0]])

    def filter(self, keep: pl.Series) -> "Table":
        if keep.all() and not keep.has_nulls():
            return self
        return replace(self, lines=self.lines.filter(keep), rows=self.rows.filter(keep))

    def head(self, count: int) -> "Table":
        return replace(self, lines=self.lines.head(count), rows=self.rows.head(count))

    def count_odd(self, odd: pl.Series, what: str) -> None:
        """Put on record the rows that a format allows but that cannot be used as they are."""
        if len(lines := self.lines.filter(odd.fill_null(False))):
            self.source.reading.count_odd(what, len(lines), lines.head(10).to_list())

    def without(self, odd: pl.Series, what: str) -> "Table":
        self.count_odd(odd, f"{what}, passed over")
        return self.filter(~odd.fill_null(False))


def question(source: object, role: str, headings: Sequence[str], what: str) -> EpipError:
    """`what` completes "it could hold"."""
    listed = some([shorten(heading) for heading in headings], _HEADINGS_SHOWN)
    problem = f"{'one of the columns' if headings[1:] else 'the column'} {listed} could hold {what}"
    remedy = f"If so, give {answer(role, headings[0])}; if not, {answer(role)}"
    return input_error(source, problem, remedy)


def read_table(source: Source, *shapes: Sequence[Column], comment: str = COMMENT) -> Table:
    """Read a table that has the columns of one of `shapes`, tried in order."""
    source.reading.odd_rows.clear()
    shapes = _as_chosen(source, shapes)
    if is_typed(source):
        return _checked(_typed(source, shapes, comment))
    lines = read_lines(source)
    return _checked(_split(source, lines, _layout_of(source, lines, shapes, comment), comment))


def table_blocks(
    source: Source, *shapes: Sequence[Column], limit: int = MAX_STREAM_BYTES
) -> Iterator[Table]:
    """The same in parts, for a file too large to hold."""
    if is_typed(source):
        yield read_table(source, *shapes)
        return
    source.reading.odd_rows.clear()
    layout = None
    for lines in line_blocks(source, limit=limit):
        layout = layout or _layout_of(source, lines, _as_chosen(source, shapes), COMMENT)
        yield _without_repeated_headers(_split(source, lines, layout, COMMENT))
    if layout is None:
        raise _no_rows(source)


def read_long_table(source: Source, *shapes: Sequence[Column]) -> Table:
    """As `read_table`, without ever holding the text beside its cells."""
    if is_typed(source) or source.size < _LONG_BYTES:
        return read_table(source, *shapes)
    parts, count = [], 0
    for part in table_blocks(source, *shapes, limit=MAX_TABLE_BYTES):
        parts.append(part)
        if (count := count + len(part)) > MAX_ROWS:
            raise input_error(source, f"more than {MAX_ROWS:,} lines", "Split it by chromosome")
    lines, rows = (pl.concat([getattr(part, name) for part in parts]) for name in ("lines", "rows"))
    return _checked(replace(parts[0], lines=lines, rows=rows))


def peek_table(source: Source, *shapes: Sequence[Column], comment: str = COMMENT) -> Table | None:
    """The first rows alone, to tell formats apart. None if they have no such columns."""
    source = source.afresh()
    try:
        if not is_typed(source):
            start = "\n".join(first_lines(source, _OPENING_BYTES))
            source = replace(source, path=None, content=start.encode())
        return read_table(source, *shapes, comment=comment)
    except TooWideError:
        raise
    except EpipError:  # The file's own reader will say what is wrong.
        return None


def _as_chosen(source: Source, shapes: Sequence[Sequence[Column]]) -> tuple[Sequence[Column], ...]:
    return tuple([replace(c, chosen=source.roles.get(c.name)) for c in shape] for shape in shapes)


class TooWideError(EpipError):
    """More columns than the limit."""


def _checked(table: Table) -> Table:
    table = _without_repeated_headers(table)
    if not len(table):
        raise _no_rows(table.source)
    if len(wide := table.lines.filter(table.widths > MAX_COLUMNS)):
        problem = f"more than {MAX_COLUMNS:,} columns"
        remedy = "Split the table or, if they are cells, sum them by group with epip count"
        raise TooWideError(str(input_error(table.source, problem, remedy, wide[0])))
    return table


def typed_table(source: Source, positions: dict[str, int]) -> Table:
    """Every row of a frame or workbook whose columns have fixed places."""
    return _without_blank_rows(Table(source, *open_typed(source).body(1), None, positions))


def _typed(source: Source, shapes: Sequence[Sequence[Column]], comment: str) -> Table:
    typed = open_typed(source)
    rows = [(number, cells) for number, cells in typed.opening if any(cells)]
    if not rows:
        raise _no_rows(source)
    layout = next(filter(None, (layout_of_cells(rows, columns) for columns in shapes)), None)
    if layout is None:
        raise _unrecognised(source, shapes[0], max(rows[0][0], 1), " ".join(rows[0][1]))
    _check_header(source, layout)
    body = typed.body(layout.first_line)
    return _without_blank_rows(
        Table(source, *body, layout.header, layout.positions, layout.above), comment
    )


def _without_blank_rows(table: Table, comment: str = COMMENT) -> Table:
    """Comments too. Only a row whose first cell is empty or text can be either."""
    first = table.values(0)
    if first.dtype == pl.String:
        table = table.filter(~first.str.contains(comment).fill_null(False))
    if not len(table) or not first.has_nulls():
        return table
    filled = [table.values(at).is_not_null().alias(str(at)) for at in range(table.widths[0])]
    return table.filter(pl.select(pl.any_horizontal(filled)).to_series())


def _layout_of(
    source: Source, lines: pl.DataFrame, shapes: Sequence[Sequence[Column]], comment: str
) -> Layout:
    lines = lines.filter(~pl.col("text").str.contains(_NOT_DATA))
    numbering = lines["text"].head(min(len(lines) - 1, 10)).str.contains(_COLUMN_NUMBERS)
    lines = lines.slice(numbering.arg_true()[0] + 1) if numbering.any() else lines
    is_comment = pl.col("text").str.contains(comment)
    data = lines.filter(~is_comment)
    if data.is_empty():
        raise _no_rows(source)
    # A header may be written as a comment, under other comments or a title.
    comments = lines.filter(is_comment, pl.col("line") < data["line"].head(10)[-1]).tail(30)
    opening = sorted(pl.concat([comments, data.head(LINES_TO_INSPECT)]).rows())
    layout = next(filter(None, (find_layout(opening, columns) for columns in shapes)), None)
    if layout is None:
        raise _unrecognised(source, shapes[0], *data.row(0))
    _check_header(source, layout)
    return layout


def _split(source: Source, lines: pl.DataFrame, layout: Layout, comment: str) -> Table:
    lines = lines.filter(
        pl.col("line") >= layout.first_line, ~pl.col("text").str.contains(f"{_NOT_DATA}|{comment}")
    )
    text, numbers, separator = lines["text"], lines["line"], layout.separator
    headings = (layout.header, layout.positions, layout.above)
    if separator == WHITESPACE:
        text = text.str.replace_all(r"\s+", " ").str.strip_chars()
    if not text.str.contains('"', literal=True).any() or (
        separator == "\t" and text.str.contains(_QUOTED_WORD).any()
    ):
        return Table(source, numbers, text.str.split(separator), *headings)
    reader = csv.reader(text + "\n", delimiter=separator, skipinitialspace=True, strict=True)
    starts, rows = [0], []
    try:
        for cells in reader:
            rows.append("\0".join(cells))
            starts.append(reader.line_num)
    except csv.Error as error:
        problem, remedy = f"unbalanced quotes ({error})", 'Close or remove the " on this line'
        raise input_error(source, problem, remedy, numbers[starts[-1]]) from error
    cells_by_row = pl.Series(rows, dtype=pl.String).str.split("\0")
    return Table(source, numbers.gather(starts[:-1]), cells_by_row, *headings)


def _without_repeated_headers(table: Table) -> Table:
    """Joining files with `cat` leaves each one's header inside."""
    if table.header is None or not len(table):
        return table
    found = {name: table.values(at) for name, at in table.positions.items()}
    if any(values.dtype != pl.String for values in found.values()):
        return table
    same = [(found[name] == table.header[at]).alias(name) for name, at in table.positions.items()]
    return table.filter(
        ~pl.DataFrame(same).select(pl.all_horizontal(pl.all())).to_series().fill_null(False)
    )


def _check_header(source: Source, layout: Layout) -> None:
    keys = [header_key(cell) for cell in layout.header or ()]
    for name, position in layout.positions.items():
        if keys and keys[position] and keys.count(keys[position]) > 1:
            problem = f"two columns could be '{name}'"
            raise input_error(source, problem, "Rename or remove one", layout.first_line - 1)


def _no_rows(source: Source) -> EpipError:
    return input_error(source, "the file has no data rows", "Check the step that wrote it")


def _unrecognised(source: Source, columns: Sequence[Column], line: int, text: str) -> EpipError:
    names = ", ".join(column.name for column in columns)
    headless = all(column.position is not None for column in columns)
    remedy = f"Give {'the columns' if headless else 'a header row that names'} {names}"
    if role := next((column.name for column in columns if column.name in ROLES), None):
        remedy += f", or name yours as in {answer(role, 'HEADING')}"
    return input_error(source, f"cannot find the columns in {shorten(text)}", remedy, line)
