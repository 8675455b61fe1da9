"""Results of DESeq2, edgeR, limma and DiffBind: a change and its FDR, for peaks or genes."""

from dataclasses import replace

import polars as pl

from epip.io.formats.regions import named_places
from epip.io.source import Source
from epip.io.tables.cells import BED3, intervals, numbers
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, read_table

_CHANGE = Column(
    "log2FoldChange", ("logFC", "log2FC", "Fold", "avg_log2FC", "log2_change"), numeric=True
)
_FDR = Column("padj", ("FDR", "adj.P.Val", "qvalue", "p_val_adj"), numeric=True)
_GENE_HEADINGS = (
    *("gene_id", "ensembl_id", "ensembl_gene_id", "gene", "genes", "gene_name", "symbol"),
    *("gene_symbol", "id", "name"),
)
_SYMBOL_HEADINGS = ("gene_symbol", "symbol", "gene_name")


def read_differential_peaks(source: Source) -> pl.DataFrame:
    """`chrom start end log2_change fdr`. Places are columns, or row names like `chr1:100-600`."""
    table = read_table(source, (_CHANGE, _FDR))
    places = {c.name: at for c in BED3 if (at := table.find(c.name, *c.aliases)) is not None}
    if len(places) == len(BED3):
        return intervals(replace(table, positions=places)).with_columns(**_results(table))
    return named_places(table, 0).with_columns(**_results(table))


def read_differential_genes(source: Source) -> pl.DataFrame:
    """`gene log2_change`, under each gene's id and, if the file has one, its symbol too."""
    table = read_table(source, (_CHANGE,))
    change = numbers(table, _CHANGE.name, required=False)
    columns = (table.find(*_GENE_HEADINGS) or 0, table.find(*_SYMBOL_HEADINGS))
    return pl.concat(
        pl.DataFrame({"gene": table.cells(at), "log2_change": change}).drop_nulls()
        for at in dict.fromkeys(columns)
        if at is not None
    )


def _results(table: Table) -> dict[str, pl.Series]:
    change, fdr = (numbers(table, column.name, required=False) for column in (_CHANGE, _FDR))
    remedy = "Give adjusted p-values, not their logarithms"
    table.refuse(~fdr.is_between(0, 1), "the FDR is {}", remedy, table.cells(_FDR.name))
    return {"log2_change": change, "fdr": fdr}
