"""Match a sample's expression tables to the genes."""

from collections.abc import Sequence

import polars as pl

from epip.errors import input_error
from epip.genome.gene_names import gene_key
from epip.genome.reference import Reference
from epip.io.formats.expression import read_expression
from epip.io.formats.genes import ID_AND_SYMBOL
from epip.io.source import Source

MIN_EXPRESSION = 0.3
MAX_IDR = 0.1
_TRANSCRIPT = r"^(ENS[A-Z]*T|[NX][MR]_)\d"
_DAY_FIRST = r"^(\d{1,2})[-. ]+[A-Za-z]{3}\.?$"
_DATE_DAY = r"^(?:[A-Za-z]{3}-|\d{4}-\d\d-)(\d{1,2})(?:[ T][0:.]+)?$"
_AS_DATES = {
    rf"(?i)^\d+[-. ]+{month}\.?$|^{month}-\d+$|^\d{{4}}-{number}-": symbols
    for month, number, symbols in (
        ("sep", "09", ("SEPT", "SEPTIN", "SEP")),
        ("mar", "03", ("MARCH", "MARCHF", "MARC", "MTARC")),
        ("dec", "12", ("DEC", "DELEC")),
    )
}


def is_expressed(expression: pl.DataFrame) -> pl.Series:
    """Null for a gene that is not listed."""
    return (expression["level"] >= MIN_EXPRESSION) & (expression["idr"].fill_null(0) <= MAX_IDR)


def expression_by_gene(
    sources: Sequence[Source], reference: Reference, sample: str
) -> pl.DataFrame:
    """`level idr` for each gene, by its id (with or without the version) or else its symbol."""
    # Within a file the highest of a repeated symbol counts; across replicates, the mean.
    files = (
        _with_other_spellings(read_expression(s, sample))
        .group_by(gene_key("gene"))
        .agg(pl.max("level"), pl.min("idr"))
        for s in sources
    )
    table = pl.concat(files).group_by("key").agg(pl.mean("level", "idr"))
    return by_gene(table, reference.genes, sources[0]).select("level", "idr")


def _with_other_spellings(levels: pl.DataFrame) -> pl.DataFrame:
    """Both halves of `ENSG..._SYMBOL`, and the symbols that a spreadsheet has made dates of."""
    gene = pl.col("gene")
    day = gene.str.extract(_DATE_DAY).fill_null(gene.str.extract(_DAY_FIRST)).cast(pl.Int8)
    spellings = [gene, *(gene.str.extract(ID_AND_SYMBOL, half) for half in (1, 2))]
    for month, symbols in _AS_DATES.items():
        is_month = gene.str.contains(month)
        spellings += (pl.when(is_month).then(pl.format(symbol + "{}", day)) for symbol in symbols)
    return pl.concat(levels.with_columns(gene=name) for name in spellings).drop_nulls("gene")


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
        if table["key"].str.contains(_TRANSCRIPT).any():
            problem = "it lists transcripts, and does not say whose they are"
            raise input_error(source, problem, "Sum them by gene, as tximport does")
        problem = f"none of its genes is in the gene file, which has names like {genes['gene'][0]}"
        raise input_error(source, problem, "Name genes by the same symbols or ids in both")
    return found
