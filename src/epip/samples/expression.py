"""Match a sample's expression tables to the genes."""

from collections.abc import Sequence

import polars as pl

from epip.errors import input_error
from epip.genome.reference import Reference
from epip.io.formats.expression import read_expression
from epip.io.source import Source

MIN_EXPRESSION = 0.3
MAX_IDR = 0.1
_ENSEMBL_VERSION = r"^(ENS[A-Z]*\d+|N[MR]_\d+)\.\d+(_\d+)?$"


def is_expressed(expression: pl.DataFrame) -> pl.Series:
    """Null for a gene that is not listed."""
    return (expression["level"] >= MIN_EXPRESSION) & (expression["idr"].fill_null(0) <= MAX_IDR)


def expression_by_gene(sources: Sequence[Source], reference: Reference) -> pl.DataFrame:
    """`level idr` for each gene, by its id (with or without the version) or else its symbol."""
    # Within a file the highest of a repeated symbol counts; across replicates, the mean.
    files = (
        read_expression(s).group_by(gene_key("gene")).agg(pl.max("level"), pl.min("idr"))
        for s in sources
    )
    table = pl.concat(files).group_by("key").agg(pl.mean("level", "idr"))
    return by_gene(table, reference.genes, sources[0]).select("level", "idr")


def gene_key(column: str) -> pl.Expr:
    return pl.col(column).str.to_uppercase().str.replace(_ENSEMBL_VERSION, "${1}").alias("key")


def by_gene(table: pl.DataFrame, genes: pl.DataFrame, source: Source) -> pl.DataFrame:
    """For each gene, the row of `table` with its `key`; nulls where there is none."""
    spellings = (
        pl.when(gene_key(column).is_in(table["key"].implode())).then(gene_key(column))
        for column in ("gene_id", "gene", "name")
    )
    found = genes.select(key=pl.coalesce(spellings)).join(
        table, on="key", how="left", maintain_order="left"
    )
    if len(genes) and found["key"].is_null().all():
        problem = f"none of its genes is in the gene file, which has names like {genes['gene'][0]}"
        raise input_error(source, problem, "Name genes by the same symbols or ids in both")
    return found
