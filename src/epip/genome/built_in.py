"""The reference tables that come with epip. `make references` derives them.

Those that a model's features read take a `version`; the others are always the newest.
"""

from functools import cache

import polars as pl

from epip.genome.manifest import references
from epip.genome.motifs import WIDTH
from epip.io.formats.genes import with_tss

ASSEMBLIES, HUMAN = references().assemblies(), references().assemblies("human")


@cache
def built_in_genes(assembly: str) -> pl.DataFrame:
    """As `read_genes` gives them, with `other_tss`: where RefSeq has the gene start."""
    return with_tss(references().table(f"{assembly}.genes").with_columns(name="gene"))


def built_in_motifs(assembly: str, version: int | None = None) -> pl.DataFrame | None:
    motifs = references(version).optional(f"{assembly}.motifs")
    return None if motifs is None else motifs.with_columns(end=pl.col("start") + WIDTH)


def common_sites(assembly: str, version: int | None = None) -> pl.DataFrame | None:
    """`chrom position share weight`: how often, and how strongly, a site is open in cell lines."""
    return references(version).optional(f"{assembly}.sites")


def prior_table(version: int | None = None) -> pl.DataFrame:
    """`gene_id symbols`, and statistics of the gene's log2(RPKM + 1) over human tissues."""
    return references(version).table("priors")


def known_variants(assembly: str) -> pl.DataFrame:
    """`chrom position`, counting from 0: common human variants that have been fine-mapped."""
    return references().table(f"{assembly}.variants")


def artefact_regions(assembly: str) -> pl.DataFrame | None:
    return references().optional(f"{assembly}.artefacts")


def other_release(assembly: str) -> str | None:
    """The newest other assembly of its species, if both are built in."""
    if assembly not in ASSEMBLIES:
        return None
    alike = references().assemblies(references().species[assembly])
    return next((name for name in reversed(alike) if name != assembly), None)
