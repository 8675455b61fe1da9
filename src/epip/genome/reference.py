"""Everything about a run's genome that does not change from sample to sample."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from epip.genome.assemblies import Assembly
from epip.genome.promoters import promoters_of
from epip.intervals.overlaps import by_chromosome
from epip.io.formats.panel import Panel
from epip.io.formats.synteny import Species


@dataclass(frozen=True)
class Reference:
    genes: pl.DataFrame
    """As `read_genes` returns them."""
    assembly: Assembly | None = None
    motifs: pl.DataFrame | None = None
    panel: Panel | None = None
    synteny: tuple[Species, ...] = ()

    @cached_property
    def promoters(self) -> pl.DataFrame:
        return promoters_of(self.genes)

    @cached_property
    def promoters_by_chromosome(self) -> dict[str, pl.DataFrame]:
        return by_chromosome(self.promoters)

    @cached_property
    def motifs_by_chromosome(self) -> dict[str, pl.DataFrame]:
        if self.motifs is None:
            return {}
        return by_chromosome(self.motifs.sort("start", "end", "score", "strand"))
