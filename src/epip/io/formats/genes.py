"""Gene files: BED6 and tables here, GTF and GFF3 in `gff`."""

from dataclasses import replace

import polars as pl

from epip.io.formats import gff
from epip.io.source import Source
from epip.io.tables.cells import BED3, MISSING, intervals, strands
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, read_table

_NAME = Column("name", ("gene", "gene_name", "symbol", "gene_symbol", "gene_id"), 3)
_STRAND = Column("strand", position=5)
_ID_AND_SYMBOL = r"^(ENS[A-Z]*G\d+(?:\.\d+)?(?:_\d+)?(?:_PAR_Y)?)_(.+)$"


def read_genes(source: Source) -> pl.DataFrame:
    """`chrom start end strand gene gene_id name gene_type tss length`, a row for each TSS, sorted.

    `name` is the gene as the file spells it; a name like `ENSG..._SYMBOL` gives both of the others.
    """
    genes = gff.read_gff_genes(source) if gff.is_gff(source) else _read_bed_genes(source)
    return with_tss(
        genes.select("chrom", "start", "end", "strand", "gene", "gene_id", "name", "gene_type")
    )


def with_tss(genes: pl.DataFrame) -> pl.DataFrame:
    order = ("chrom", "tss", "strand", "name", "gene_id")
    return (
        genes.with_columns(
            tss=pl.when(pl.col("strand") == "+").then("start").otherwise(pl.col("end") - 1),
            length=pl.col("end") - pl.col("start"),
        )
        .sort(*order, -pl.col("length"))
        .unique(order, keep="first", maintain_order=True)
    )


def _read_bed_genes(source: Source) -> pl.DataFrame:
    table = read_table(source, (*BED3, _NAME, _STRAND), (*BED3, _NAME), BED3)
    table = replace(table, positions={"name": 3, **table.positions})
    name = table.text("name")
    id_column = table.find("gene_id", "Ensembl_ID", "ensembl_gene_id")
    given_id = name if id_column is None else table.cells(id_column).fill_null(name)
    return intervals(table).with_columns(
        strand=strands(table, _strand_column(table)),
        name=name,
        gene_type=_types(table),
        gene=name.str.extract(_ID_AND_SYMBOL, 2).fill_null(name),
        gene_id=name.str.extract(_ID_AND_SYMBOL, 1).fill_null(given_id),
    )


def _types(table: Table) -> pl.Series:
    column = table.find("gene_type", "gene_biotype", "biotype")
    if column is None and table.header is None:
        # As in ABC's gene lists, whose header is often lost.
        extra = range(6, min(table.width, 12))
        column = next((at for at in extra if (table.cells(at) == "protein_coding").any()), None)
    cells = table.cells(table.width if column is None else column)
    return cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)


def _strand_column(table: Table) -> int:
    """Column 6, or column 5 in a file that leaves out the score."""
    if (named := table.find("strand")) is not None:
        return named
    return 4 if table.width == 5 and table.cells(4).is_in(["+", "-"]).any() else 5
