"""What each gene is like in other tissues, found by its id or its symbol."""

import polars as pl

from epip.genome.built_in import prior_table
from epip.genome.gene_names import gene_key

STATISTICS = ("low", "median", "high", "spread", "variation")
# Of a genome that is not known by its assembly, this share of genes must bear human names.
_HUMAN_SHARE = 0.25


def priors_of(
    genes: pl.DataFrame, by_namesake: bool, version: int | None = None
) -> pl.DataFrame | None:
    """The `STATISTICS` for each of `genes`, null for one without; None if they are not human.

    `by_namesake` lets the mouse's Gata1 take the prior of GATA1.
    """
    table = prior_table(version).with_row_index("row")
    symbols = table.select("row", "symbols").explode("symbols").drop_nulls()
    symbol = pl.col("gene").str.to_uppercase() if by_namesake else pl.col("gene")
    found = genes.select(
        pl.coalesce(
            gene_key("gene_id").replace_strict(table["gene_id"], table["row"], default=None),
            symbol.replace_strict(symbols["symbols"], symbols["row"], default=None),
        )
    ).to_series()
    if found.count() <= (0 if by_namesake else _HUMAN_SHARE * len(genes)):
        return None
    return table.select(pl.col(STATISTICS).gather(found))
