"""A small simulated genome in two conditions, for the demo and the tests. It backs no claim.

Chromosomes are runs of domains between convergent CTCF sites. Each domain has a few genes and
enhancers, and is active in one condition, both or neither. Active domains have loops.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

CONDITIONS = ("resting", "stimulated")
CHROMOSOMES = ("chr1", "chr2", "chr3")
_LENGTH = 12_000_000
_ANCHOR = 10_000
_STATES = {CONDITIONS: 0.55, CONDITIONS[:1]: 0.15, CONDITIONS[1:]: 0.15, (): 0.15}
_WIDTHS = {"ATAC": 400, "H3K27ac": 2_400, "CTCF": 240}


def simulate(seed: int = 0) -> dict[str, str]:
    """The text of each file, by name. `samples.tsv` is the sheet."""
    genome = _Genome(np.random.default_rng(seed))
    for chrom in CHROMOSOMES:
        start = 100_000
        while start < _LENGTH:
            end = start + int(genome.random.integers(180_000, 700_000))
            genome.add_domain(chrom, start, end)
            start = end + int(genome.random.integers(15_000, 60_000))
    files = {
        name: pl.DataFrame(sorted(rows), orient="row").write_csv(
            separator="\t", include_header=False, float_precision=3
        )
        for name, rows in genome.rows.items()
    }
    sheet = [f"{c}\t{role}\t{_file(c, role)}\n" for c in CONDITIONS for role in (*_WIDTHS, "loops")]
    return {**files, "samples.tsv": "".join(["sample\tassay\tpath\n", *sheet])}


def _file(condition: str, role: str) -> str:
    return f"{condition}.{role}.{'bedpe' if role == 'loops' else 'narrowPeak'}"


@dataclass
class _Genome:
    random: np.random.Generator
    rows: dict[str, list[tuple[Any, ...]]] = field(default_factory=lambda: defaultdict(list))

    def add_domain(self, chrom: str, start: int, end: int) -> None:
        active = list(_STATES)[self.random.choice(len(_STATES), p=list(_STATES.values()))]
        for site, strand in ((start, "+"), (end, "-")):
            self.rows["ctcf_motifs.bed"].append(
                (chrom, site - 9, site + 10, "CTCF", self.random.uniform(6, 11), strand)
            )
            self._peak(CONDITIONS, "CTCF", chrom, site, 100)
            self._peak(CONDITIONS, "ATAC", chrom, site, 20)
        genes = [start + 3_000, *self._places(start, end, 110_000)]
        enhancers = [end - 3_000, *self._places(start, end, 45_000)]
        for number, tss in enumerate(genes):
            self._gene(chrom, tss, active if number == 0 or self.random.random() < 0.7 else ())
        for site in enhancers:
            self.rows["enhancers.bed"].append((chrom, site - 200, site + 200))
            self._active_site(active, chrom, site, 30 * self.random.lognormal(0, 0.7))
        for site in self._places(start, end, 20_000):
            self._peak(CONDITIONS, "ATAC", chrom, site, 5)
        for condition in active:
            for ends in ((genes[0], enhancers[0]), (genes[-1], enhancers[-1])):
                left, right = ((chrom, at - _ANCHOR // 2, at + _ANCHOR // 2) for at in sorted(ends))
                self.rows[_file(condition, "loops")].append((*left, *right))

    def _places(self, start: int, end: int, spacing: int) -> list[int]:
        return [
            int(at)
            for at in self.random.integers(start + 8_000, end - 8_000, (end - start) // spacing)
        ]

    def _gene(self, chrom: str, tss: int, active: tuple[str, ...]) -> None:
        length, strand = (
            int(self.random.integers(8_000, 60_000)),
            str(self.random.choice(["+", "-"])),
        )
        span = (tss, tss + length) if strand == "+" else (tss + 1 - length, tss + 1)
        self.rows["genes.bed"].append(
            (chrom, *span, f"SIM{len(self.rows['genes.bed']) + 1}", 0, strand)
        )
        self._active_site(active, chrom, tss, 90 * self.random.lognormal(0, 0.4))

    def _active_site(
        self, conditions: tuple[str, ...], chrom: str, site: int, strength: float
    ) -> None:
        self._peak(conditions, "ATAC", chrom, site, strength)
        self._peak(conditions, "H3K27ac", chrom, site, strength / 3)

    def _peak(
        self, conditions: tuple[str, ...], assay: str, chrom: str, site: int, strength: float
    ) -> None:
        half = _WIDTHS[assay] // 2
        for condition in conditions:
            signal = strength * self.random.lognormal(0, 0.2)
            self.rows[_file(condition, assay)].append(
                (chrom, site - half, site + half, ".", 0, ".", signal, -1, -1, half)
            )
