"""Expression tables: a gene and its level, as plain columns or from RSEM, Salmon or ENCODE."""

import polars as pl

from epip.errors import input_error
from epip.io.source import Source
from epip.io.tables.cells import numbers
from epip.io.tables.layout import Column
from epip.io.tables.table import read_table

_GENE = Column("gene", ("gene_id", "gene_name", "symbol", "gene_symbol", "name", "id", ""), 0)
_LEVEL = Column("level", ("TPM", "RPKM", "FPKM", "expression", "value", "mean"), 1, numeric=True)


def read_expression(source: Source) -> pl.DataFrame:
    """`gene level idr`. A level of NA is null, and so is `idr` if the file has none."""
    if source.column is not None:
        return _column_of(source, source.column)
    table = read_table(source, (_GENE, _LEVEL))
    if table.header is None and table.width > 2:
        problem = f"{table.width} columns, and no heading says which holds the expression level"
        raise input_error(source, problem, "Head them gene and TPM (or RPKM, FPKM)", table.lines[0])
    idr = table.find("IDR", "npIDR", "iIDR")
    return pl.DataFrame(
        {"gene": table.text("gene"), "level": numbers(table, "level", required=False)}
    ).with_columns(
        idr=pl.lit(None, pl.Float64) if idr is None else numbers(table, idr, required=False)
    )


def _column_of(source: Source, heading: str) -> pl.DataFrame:
    """One sample of a matrix. Read counts become counts per million."""
    table = read_table(source, (Column(heading, numeric=True),))
    level = numbers(table, table.headed(heading), required=False)
    if (level == level.round()).all() and level.sum() > 1e6:
        level = level / level.sum() * 1e6
    genes = pl.DataFrame({"gene": table.text(table.find(*_GENE.keys) or 0), "level": level})
    return genes.with_columns(idr=pl.lit(None, pl.Float64))
