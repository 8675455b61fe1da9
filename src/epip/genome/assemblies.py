"""Chromosome lengths, named by the user or recognised from where the genes end."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import polars as pl

from epip.errors import EpipError, input_error

SAME_ASSEMBLY = "Give every file on one assembly, lifting over where needed"
_ALIASES = {
    "grch37": "hg19",
    "b37": "hg19",
    "grch38": "hg38",
    "b38": "hg38",
    "grcm38": "mm10",
    "grcm39": "mm39",
}
_COMMON = ("hg19", "hg38", "hs1", "mm9", "mm10", "mm39")
# Peak callers extend reads past the last base, and mitochondria differ between releases.
_OVERHANG = 1_000
_GENES_END_WITHIN = 1_500_000
_CHROMOSOMES_TO_RECOGNISE = 15


@dataclass(frozen=True)
class Assembly:
    name: str
    sizes: Mapping[str, int]

    def check(self, file: object, table: pl.DataFrame) -> None:
        """Refuse a `chrom end` table that runs past a chromosome's end."""
        for chrom, end in self._overruns(table):
            problem = (
                f"{chrom}:{end:,} lies past the end of {chrom} in {self.name} "
                f"({self.sizes[chrom]:,} bp), so the file is from another assembly"
            )
            raise input_error(file, problem, SAME_ASSEMBLY)

    def holds(self, table: pl.DataFrame) -> bool:
        return not self._overruns(table)

    def _overruns(self, table: pl.DataFrame) -> list[tuple[str, int]]:
        return [
            (chrom, end)
            for chrom, end in sorted(_last_bases(table).items())
            if chrom != "chrM" and end > self.sizes.get(chrom, end) + _OVERHANG
        ]

    def check_sizes(self, file: object, sizes: Mapping[str, int]) -> None:
        """Refuse a file that states other lengths, as matrices, bigWigs and sequences do."""
        for chrom, size in self.differing(sizes).items():
            problem = (
                f"{chrom} has {size:,} bp here but {self.sizes[chrom]:,} in {self.name}, "
                "so the file is from another assembly"
            )
            raise input_error(file, problem, SAME_ASSEMBLY)

    def differing(self, sizes: Mapping[str, int]) -> dict[str, int]:
        return {c: n for c, n in sizes.items() if c != "chrM" and n != self.sizes.get(c, n)}


def standard_name(name: str) -> str:
    return _ALIASES.get(name.lower(), name.lower())


def named_assembly(name: str) -> Assembly:
    known = {own.lower(): own for own in _sizes()}
    if (found := known.get(standard_name(name))) is None:
        raise EpipError(
            f"Unknown assembly {name!r}. Choose from: {', '.join(_sizes())}."
            " Any other genome works without `assembly`."
        )
    return Assembly(found, _sizes()[found])


def assembly_ending_at(genes: pl.DataFrame) -> str | None:
    """The one common assembly whose chromosomes end just after their last genes, if any."""
    last = _last_bases(genes)
    fitting = []
    for name in _COMMON:
        sizes = _sizes()[name]
        slack = [sizes[chrom] - end for chrom, end in last.items() if chrom in sizes]
        tight = sum(room < _GENES_END_WITHIN for room in slack)
        if tight >= _CHROMOSOMES_TO_RECOGNISE and min(slack) >= -_OVERHANG:
            fitting.append(name)
    return fitting[0] if len(fitting) == 1 else None


def _last_bases(table: pl.DataFrame) -> dict[str, int]:
    return dict(table.group_by("chrom").agg(pl.max("end")).iter_rows())


@cache
def _sizes() -> dict[str, dict[str, int]]:
    """`make references` derives the file."""
    sizes: dict[str, dict[str, int]] = json.loads(
        files(__package__).joinpath("sizes.json").read_text()
    )
    return sizes
