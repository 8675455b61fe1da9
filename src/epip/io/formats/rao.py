"""Folders of contact lists as Rao et al. (2014) published them.

A chromosome is `chr1_5kb.RAWobserved` with `chr1_5kb.KRnorm`, or `chr1_5kb.KRobserved`.
"""

import re
from pathlib import Path

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.errors import input_error, unknown
from epip.intervals.chromosomes import canonical
from epip.io.formats.matrices import BEST, RAW, Band, choose_resolution
from epip.io.source import Source
from epip.io.tables.cells import coordinates, numbers
from epip.io.tables.table import Table
from epip.io.tables.text import line_blocks

_NAME = re.compile(
    r"(?P<chrom>[^_]+)_(?P<size>[1-9]\d*)(?P<unit>kb|mb)\.(?P<kind>\w+observed|\w+norm)(\.txt)?(\.gz)?",
    re.IGNORECASE,
)
_UNITS = {"kb": 1_000, "mb": 1_000_000}


class RaoFolder:
    def __init__(self, source: Source, resolution: int | None, normalization: str | None) -> None:
        found = _find_files(source)
        if not found:
            remedy = "Name them like chr1_5kb.RAWobserved and chr1_5kb.KRnorm"
            raise input_error(source, "no contact lists in this folder", remedy)
        self.resolution = choose_resolution(source, sorted({key[0] for key in found}), resolution)
        self._files = {key[1:]: file for key, file in found.items() if key[0] == self.resolution}
        self._method = (normalization or "KR").lower()
        methods = {re.sub("(observed|norm)$", "", kind) for _, kind in self._files}
        available = {RAW if method == "raw" else method for method in methods}
        if self._method == BEST:
            self._method = "kr" if "kr" in available else min(available - {RAW}, default=RAW)
        if self._method not in available:
            if normalization is not None:
                raise unknown("normalization", normalization, sorted(available))
            remedy = 'Add the KRnorm files, or give `normalization="none"` to use raw counts'
            raise input_error(source, "no balancing vectors in this folder", remedy)

    def sizes(self) -> dict[str, int]:
        return {}

    def band(self, chrom: str, reach: int) -> Band | None:
        ready = "raw" if self._method == RAW else self._method
        normalised = self._files.get((chrom, f"{ready}observed"))
        vector = self._files.get((chrom, f"{self._method}norm"))
        contacts = normalised or (vector and self._files.get((chrom, "rawobserved")))
        if not contacts:
            return None
        pixels = self._read_pixels(contacts, reach)
        row, column, count = (pixels[name].to_numpy() for name in ("row", "column", "count"))
        if not len(row):
            return None
        if normalised or not vector:
            # Such a list leaves out masked bins, or gives them NaN.
            known = np.isfinite(count)
            listed = np.concatenate([row[known], column[known]])
            divisors = (np.bincount(listed, minlength=column.max() + 1) > 0).astype(float)
            return Band.balanced(self.resolution, row, column, count, divisors)
        divisors = _read_vector(vector)
        if len(divisors) <= column.max():
            problem = f"{len(divisors):,} values for a matrix of at least {column.max() + 1:,} bins"
            raise input_error(vector, problem, "Give the vector of this chromosome and resolution")
        return Band.balanced(self.resolution, row, column, count, divisors)

    def _read_pixels(self, source: Source, reach: int) -> pl.DataFrame:
        parts = [pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64, "count": pl.Float64})]
        for block in line_blocks(source):
            table = _fields(source, block, {"first bin": 0, "second bin": 1, "count": 2})
            ends = coordinates(table, "first bin"), coordinates(table, "second bin")
            for end in ends:
                problem = f"{{}} is not a multiple of {self.resolution}"
                table.refuse(end % self.resolution != 0, problem, "Check the file's name", end)
            table.text("count")
            pixels = pl.select(
                row=pl.min_horizontal(ends) // self.resolution,
                column=pl.max_horizontal(ends) // self.resolution,
                count=numbers(table, "count", required=False),
            )
            parts.append(
                pixels.filter(pl.col("column") - pl.col("row") < reach // self.resolution + 3)
            )
        return pl.concat(parts)


def _find_files(source: Source) -> dict[tuple[int, str, str], Source]:
    found: dict[tuple[int, str, str], Source] = {}
    paths = sorted(path for path in Path(source.seekable_path()).rglob("*") if path.is_file())
    if any("MAPQGE30" in path.parts for path in paths):  # The download has two quality filters.
        paths = [path for path in paths if "MAPQG0" not in path.parts]
    for path in paths:
        if name := _NAME.fullmatch(path.name):
            size = int(name["size"]) * _UNITS[name["unit"].lower()]
            key = (size, canonical(name["chrom"]), name["kind"].lower())
            if key in found:
                problem = f"both {found[key]} and {path} hold the same matrix"
                raise input_error(source, problem, "Keep one sample and one copy in the folder")
            found[key] = Source.of(path)
    return found


def _read_vector(source: Source) -> Floats:
    tables = (_fields(source, block, {"weight": 0}) for block in line_blocks(source))
    parts = [numbers(table, "weight", required=False).to_numpy() for table in tables]
    return np.concatenate([np.zeros(0), *parts])


def _fields(source: Source, block: pl.DataFrame, positions: dict[str, int]) -> Table:
    lines = block.filter(~pl.col("text").str.contains(r"^\s*(#|$)"))
    return Table(source, lines["line"], lines["text"].str.extract_all(r"[^\s,]+"), None, positions)
