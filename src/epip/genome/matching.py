"""Find the gene that a TSS in a user's table stands for."""

import polars as pl

from epip.genome.gene_names import gene_key

_NEAR = 1_000
_BY_NAME = 1_000_000


def match_genes(table: pl.DataFrame, promoters: pl.DataFrame) -> pl.Series:
    """For each `chrom tss`, the `gene_row` of its gene, or null.

    That is the nearest gene with the row's `gene_id` or `gene`, or else the one that starts within
    1 kb, on the row's `strand` if it has one.
    """
    given = (
        table.get_column(name, default=pl.lit(None).alias(name)).cast(pl.String)
        for name in ("strand", "gene", "gene_id")
    )
    rows = table.select("chrom", "tss", *given).with_row_index("row").sort("tss")
    starts = promoters.select("chrom", "strand", "tss", "gene_row")
    if "other_tss" in promoters.columns:
        others = promoters.select("chrom", "strand", pl.col("other_tss").alias("tss"), "gene_row")
        starts = pl.concat([starts, others.drop_nulls()])

    def nearest(rows: pl.DataFrame, genes: pl.DataFrame, by: list[str], within: int) -> pl.Series:
        # Of genes that share a TSS, the first stands for all.
        distinct = genes.unique([*by, "tss"], keep="first", maintain_order=True).sort("tss")
        return rows.join_asof(
            distinct.select(*by, "tss", "gene_row"),
            on="tss",
            by=by,
            strategy="nearest",
            tolerance=within,
            check_sortedness=False,
        )["gene_row"]

    def keyed(frame: pl.DataFrame, column: str) -> pl.DataFrame:
        return frame.with_columns(gene_key(column))

    names = pl.concat(keyed(promoters, column) for column in ("gene_id", "gene", "name"))
    found = [
        *(
            nearest(keyed(rows, column), names, ["chrom", "key"], _BY_NAME)
            for column in ("gene_id", "gene")
            if column in table.columns
        ),
        nearest(rows, starts, ["chrom", "strand"], _NEAR),
        pl.when(rows["strand"].is_null()).then(nearest(rows, starts, ["chrom"], _NEAR)),
    ]
    return rows.select("row", gene_row=pl.coalesce(found)).sort("row")["gene_row"]
