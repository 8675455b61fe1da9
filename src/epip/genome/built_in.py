"""The reference tables that come with epip. `make references` derives them."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import polars as pl

from epip.genome.motifs import WIDTH
from epip.io.formats.genes import with_tss
from epip.io.source import Source

HUMAN, MOUSE = ("hg19", "hg38"), ("mm10", "mm39")
ASSEMBLIES = (*HUMAN, *MOUSE)


def table_source(name: str) -> Source:
    path = Path(str(files(__package__).joinpath("tables", f"{name}.parquet")))
    return Source(f"epip's {name.replace('.', ' ')}", path)


@cache
def built_in_genes(assembly: str) -> pl.DataFrame:
    """As `read_genes` gives them, with `other_tss`: where RefSeq has the gene start."""
    return with_tss(_table(f"{assembly}.genes").with_columns(name="gene"))


@cache
def built_in_motifs(assembly: str) -> pl.DataFrame | None:
    if assembly not in HUMAN:
        return None
    return _table(f"{assembly}.motifs").with_columns(end=pl.col("start") + WIDTH)


@cache
def common_sites(assembly: str) -> pl.DataFrame | None:
    """`chrom position share weight`: how often, and how strongly, a site is open in cell lines."""
    return _table(f"{assembly}.sites") if assembly in HUMAN else None


@cache
def known_variants(assembly: str) -> pl.DataFrame:
    """`chrom position`, counting from 0: common human variants that have been fine-mapped."""
    return _table(f"{assembly}.variants")


@cache
def artefact_regions(assembly: str) -> pl.DataFrame:
    return _table(f"{assembly}.artefacts")


@cache
def prior_table() -> pl.DataFrame:
    """`gene_id symbols`, and statistics of the gene's log2(RPKM + 1) over human tissues."""
    return _table("priors")


def _table(name: str) -> pl.DataFrame:
    return pl.read_parquet(table_source(name).seekable_path(), glob=False).cast(
        {pl.Int32: pl.Int64}
    )
