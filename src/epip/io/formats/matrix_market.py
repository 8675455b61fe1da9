"""Matrix Market's coordinate format, streamed, as SciPy's reader holds every entry at once."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.errors import input_error
from epip.io.source import Source
from epip.io.tables.cells import coordinates, numbers
from epip.io.tables.table import Table
from epip.io.tables.text import line_blocks

_FIELDS = {"row": 0, "column": 1, "value": 2}


def matrix_market_entries(
    source: Source, cells: int, features: int
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Blocks of cells, features and values, whichever way round the matrix lies."""
    shape, seen = None, 0
    for block in line_blocks(source):
        lines = block.filter(~pl.col("text").str.contains(r"^\s*(%|$)"))
        table = Table(source, lines["line"], lines["text"].str.extract_all(r"\S+"), None, _FIELDS)
        if shape is None and len(table):
            is_first = table.lines == table.lines[0]
            shape = [coordinates(table.filter(is_first), name)[0] for name in _FIELDS]
            if shape[:2] not in ([features, cells], [cells, features]):
                problem = (
                    f"the matrix is {shape[0]:,} by {shape[1]:,}, but its folder lists "
                    f"{features:,} features and {cells:,} cells"
                )
                raise input_error(source, problem, "List one a line, without a header")
            table = table.filter(~is_first)
        if shape is None or not len(table):
            continue
        row, column = (coordinates(table, name) - 1 for name in ("row", "column"))
        is_outside = ~(row.is_between(0, shape[0] - 1) & column.is_between(0, shape[1] - 1))
        table.refuse(is_outside, "the entry lies outside the matrix", "Write it again")
        is_pattern = (table.widths == 2).all()
        values = (
            np.ones(len(table))
            if is_pattern
            else numbers(table, "value", required=False).to_numpy()
        )
        seen += len(table)
        cell, feature = (column, row) if shape[0] == features else (row, column)
        yield cell.to_numpy(), feature.to_numpy(), values
    if shape is None or seen != shape[2]:
        problem = f"damaged or incomplete matrix ({seen:,} of {shape[2] if shape else 0:,} entries)"
        raise input_error(source, problem, "Download or write it again")
