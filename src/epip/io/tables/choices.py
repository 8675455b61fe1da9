"""Check that the headings which a user names exist."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from epip.errors import EpipError, unknown
from epip.io.roles import ColumnRoles
from epip.io.source import Source
from epip.io.tables.layout import LINES_TO_INSPECT, SEPARATORS, header_key, is_number, split_line
from epip.io.tables.table import COLUMN_NUMBER
from epip.io.tables.text import first_lines
from epip.io.tables.typed import is_typed, open_typed, parquet_parts


def check_headings(roles: ColumnRoles, sources: Iterable[Source]) -> None:
    """A table that lacks a heading passes it over, so a mistyped one would go unseen."""
    wanted = {
        heading: role
        for role, named in roles.headings
        for heading in (named.split(",") if role in ("study", "signal") else [named])
        if role != "modality" and heading and not COLUMN_NUMBER.fullmatch(header_key(heading))
    }
    seen: set[str] = set()
    for source in dict.fromkeys(replace(s, column=None, columns=()) for s in sources if wanted):
        seen |= _words_at_the_top(source)
    keys = set(map(header_key, seen))
    for heading, role in wanted.items():
        if header_key(heading) not in keys:
            error = unknown(f"heading for {role} in `columns`:", heading, seen, listed=False)
            raise EpipError(f"{error} No table has such a column.")


def _words_at_the_top(source: Source) -> set[str]:
    rows: list[list[str]] = []
    if source.is_folder:
        return _words_at_the_top(parts[0]) if (parts := parquet_parts(source)) else set()
    if source.frame is not None:
        return set(source.frame.columns)
    with suppress(EpipError):  # Not a table.
        if is_typed(source):
            rows = [cells for _, cells in open_typed(source).opening]
        else:
            lines = [line for line in first_lines(source, 1 << 20) if not line.startswith("##")]
            rows = [split_line(line, s) for line in lines[:LINES_TO_INSPECT] for s in SEPARATORS]
    return {cell for cells in rows for cell in cells if len(cell) < 100 and not is_number(cell)}
