"""The versions of epip's reference tables. A version never changes, since models rely on it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import polars as pl

from epip.errors import input_error
from epip.io.source import Source

FOLDER = Path(str(files(__package__).joinpath("tables")))


@dataclass(frozen=True)
class References:
    version: int
    species: Mapping[str, str]
    """Of each assembly."""
    tables: Mapping[str, Mapping[str, str]]
    """By names such as `hg38.genes`: `file` and `sha256`. Versions share what did not change."""

    def assemblies(self, species: str | None = None) -> tuple[str, ...]:
        """Those whose genes are built in."""
        return tuple(
            name
            for name, own in self.species.items()
            if species in (None, own) and f"{name}.genes" in self.tables
        )

    def source(self, name: str) -> Source:
        return Source(f"epip's {name.replace('.', ' ')}", FOLDER / self.tables[name]["file"])

    def table(self, name: str) -> pl.DataFrame:
        return _read(self.source(name), self.tables[name]["sha256"])

    def optional(self, name: str) -> pl.DataFrame | None:
        return self.table(name) if name in self.tables else None


@cache
def versions() -> dict[int, References]:
    listed = json.loads((FOLDER / "manifest.json").read_text())
    return {int(number): References(int(number), **entry) for number, entry in listed.items()}


def references(version: int | None = None) -> References:
    """By default, the newest."""
    return versions()[version or max(versions())]


@cache
def _read(source: Source, sha256: str) -> pl.DataFrame:
    if source.sha256 != sha256:
        problem = "the table was changed, so models would not give the scores that they gave"
        raise input_error(source, problem, "Install epip again")
    return pl.read_parquet(source.seekable_path(), glob=False).cast({pl.Int32: pl.Int64})
