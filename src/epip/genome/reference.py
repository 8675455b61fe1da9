"""Everything about a run's genome that does not change from sample to sample."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from epip.genome.assemblies import Assembly
from epip.genome.built_in import (
    ASSEMBLIES,
    HUMAN,
    MOUSE,
    artefact_regions,
    built_in_motifs,
    common_sites,
)
from epip.genome.priors import priors_of
from epip.genome.promoters import promoters_of
from epip.intervals.overlaps import by_chromosome
from epip.io.formats.panel import Panel
from epip.io.formats.synteny import Species

_HUMAN, _MOUSE = (*HUMAN, "hs1"), (*MOUSE, "mm9")
_WHOLE = 14_000


@dataclass(frozen=True)
class Reference:
    genes: pl.DataFrame
    """As `read_genes` returns them."""
    assembly: Assembly | None = None
    motifs: pl.DataFrame | None = None
    """Those that the user gave."""
    panel: Panel | None = None
    synteny: tuple[Species, ...] = ()
    assembly_name: str | None = None
    """As in `hg38`, if it was named or recognised."""

    @cached_property
    def promoters(self) -> pl.DataFrame:
        return promoters_of(self.genes).with_row_index("gene_row")

    @cached_property
    def priors(self) -> pl.DataFrame | None:
        """A row for each gene."""
        return priors_of(self.genes, by_namesake=self.assembly_name in _HUMAN + _MOUSE)

    @property
    def is_human(self) -> bool:
        if self.assembly_name is None:
            return self.priors is not None and self.genes["gene_id"].str.starts_with("ENSG0").any()
        return self.assembly_name in _HUMAN

    @property
    def is_annotation_whole(self) -> bool:
        """Whether there are as many genes as a mammal has, wherever the peaks may lie."""
        return self.priors is not None and self.priors["median"].count() >= _WHOLE

    @property
    def artefacts(self) -> pl.DataFrame | None:
        return artefact_regions(self.assembly_name) if self.assembly_name in ASSEMBLIES else None

    @cached_property
    def common_sites(self) -> pl.DataFrame | None:
        return common_sites(self.assembly_name or "")

    @property
    def built_in_motifs(self) -> pl.DataFrame | None:
        return built_in_motifs(self.assembly_name or "")

    @cached_property
    def promoters_by_chromosome(self) -> dict[str, pl.DataFrame]:
        return by_chromosome(self.promoters)
