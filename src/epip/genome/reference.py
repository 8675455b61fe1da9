"""Everything about a run's genome that does not change from sample to sample."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from epip.genome.assemblies import Assembly
from epip.genome.built_in import (
    artefact_regions,
    built_in_motifs,
    common_sites,
)
from epip.genome.manifest import references
from epip.genome.priors import priors_of
from epip.genome.promoters import promoters_of
from epip.intervals.overlaps import by_chromosome
from epip.io.formats.panel import Panel
from epip.io.formats.synteny import Species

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
    version: int | None = None
    """Of the built-in priors and motifs; by default, the newest."""

    def at(self, version: int) -> "Reference":
        """As a model that learned from this version of the tables must see it."""
        if version == references(self.version).version:
            return self
        return self._at_others.setdefault(version, replace(self, version=version))

    @cached_property
    def _at_others(self) -> dict[int, "Reference"]:
        return {}

    @property
    def species(self) -> str | None:
        return references(self.version).species.get(self.assembly_name or "")

    @cached_property
    def promoters(self) -> pl.DataFrame:
        return promoters_of(self.genes).with_row_index("gene_row")

    @cached_property
    def priors(self) -> pl.DataFrame | None:
        """A row for each gene."""
        return priors_of(self.genes, self.species is not None, self.version)

    @property
    def is_human(self) -> bool:
        if self.assembly_name is None:
            return self.priors is not None and self.genes["gene_id"].str.starts_with("ENSG0").any()
        return self.species == "human"

    @property
    def is_annotation_whole(self) -> bool:
        """Whether there are as many genes as a mammal has, wherever the peaks may lie."""
        return self.priors is not None and self.priors["median"].count() >= _WHOLE

    @property
    def artefacts(self) -> pl.DataFrame | None:
        return artefact_regions(self.assembly_name or "")

    @cached_property
    def common_sites(self) -> pl.DataFrame | None:
        return common_sites(self.assembly_name or "", self.version)

    @property
    def built_in_motifs(self) -> pl.DataFrame | None:
        return built_in_motifs(self.assembly_name or "", self.version)

    @cached_property
    def promoters_by_chromosome(self) -> dict[str, pl.DataFrame]:
        return by_chromosome(self.promoters)
