"""Lift regions to another assembly through a chain file."""

import polars as pl

from epip.intervals.overlaps import Intervals, shared_chromosomes

_LIFTED = pl.Schema(
    {"row": pl.UInt32(), "chrom": pl.String(), "start": pl.Int64(), "end": pl.Int64()}
)


def lift(regions: pl.DataFrame, chain: pl.DataFrame, min_match: float) -> pl.DataFrame:
    """`row chrom start end` for each region of which one chain aligns `min_match` of the bases.

    The chain that aligns most wins, and the lifted region spans all that it aligns.
    """
    parts = [pl.DataFrame(schema=_LIFTED)]
    for rows, spans, blocks in shared_chromosomes(regions, chain):
        region, block = Intervals.of(blocks).join(Intervals.of(spans))
        hits = blocks[block].with_columns(
            row=rows[region], first=spans["start"][region], last=spans["end"][region]
        )
        parts.append(_best_alignments(hits, min_match))
    return pl.concat(parts).sort("row")


def _best_alignments(hits: pl.DataFrame, min_match: float) -> pl.DataFrame:
    shift = pl.col("to_start") - pl.col("start")
    low = pl.max_horizontal("start", "first") + shift
    high = pl.min_horizontal("end", "last") + shift
    reverse, size = pl.col("to_strand") == "-", pl.col("to_size")
    return (
        hits.group_by("row", "chain")
        .agg(
            chrom=pl.first("to_chrom"),
            start=pl.when(reverse).then(size - high).otherwise(low).min(),
            end=pl.when(reverse).then(size - low).otherwise(high).max(),
            match=(high - low).sum() / (pl.first("last") - pl.first("first")),
        )
        .filter(pl.col("match") >= min_match)
        .sort("match", "chain", descending=[True, False])
        .unique("row", keep="first")
        .select(_LIFTED.names())
    )
