"""The promoter of a TSS."""

import polars as pl

UPSTREAM = 1_000
DOWNSTREAM = 100


def promoters_of(genes: pl.DataFrame) -> pl.DataFrame:
    """The genes with `start end` set to their promoters. An unknown strand counts as +."""
    reverse, tss = pl.col("strand").eq_missing("-"), pl.col("tss")
    return genes.with_columns(
        start=pl.when(reverse).then(tss + 1 - DOWNSTREAM).otherwise(tss - UPSTREAM).clip(0),
        end=pl.when(reverse).then(tss + 1 + UPSTREAM).otherwise(tss + DOWNSTREAM),
    )
