"""UCSC chain files, as a table of aligned blocks."""

import polars as pl

from epip.errors import input_error
from epip.io.source import Source
from epip.io.tables.cells import chromosomes, coordinates, strands
from epip.io.tables.table import Table
from epip.io.tables.text import line_blocks

_HEADER = {
    "chrom": 2,
    "from_size": 3,
    "start": 5,
    "to_chrom": 7,
    "to_size": 8,
    "to_strand": 9,
    "to_start": 10,
}


def read_chain(source: Source) -> pl.DataFrame:
    """`chain chrom from_size start end to_chrom to_start to_size to_strand`, a row for each block.

    On the minus strand `to_start` counts from the far end of the chromosome, as in the file.
    """
    heads, blocks, chains = [], [], 0
    for block in line_blocks(source):
        lines = block.filter(~pl.col("text").str.contains(r"^\s*(#|$)"))
        table = Table(source, lines["line"], lines["text"].str.extract_all(r"\S+"), None, _HEADER)
        is_head = table.cells(0) == "chain"
        number = is_head.cast(pl.Int64).cum_sum() + chains
        table.refuse(number == 0, "expected a line that starts with 'chain'", "Give a chain file")
        heads.append(_heads(table.filter(is_head)).with_columns(chain=number.filter(is_head)))
        aligned = _blocks(source, lines.filter(~is_head))
        blocks.append(aligned.with_columns(chain=number.filter(~is_head)))
        chains += int(is_head.sum())
    if not sum(map(len, blocks)):
        raise input_error(source, "the file has no alignments", "Download it again")

    def offset(gap: str) -> pl.Expr:
        step = pl.col("size") + pl.col(gap)
        return (step.cum_sum() - step).over("chain")

    return (
        pl.concat(blocks)
        .join(pl.concat(heads), on="chain", maintain_order="left")
        .with_columns(pl.col("start") + offset("gap"), pl.col("to_start") + offset("to_gap"))
        .with_columns(end=pl.col("start") + pl.col("size"))
        .filter(pl.col("size") > 0)
        .drop("size", "gap", "to_gap")
    )


def _heads(table: Table) -> pl.DataFrame:
    return pl.DataFrame(
        {
            **{name: chromosomes(table, name) for name in ("chrom", "to_chrom")},
            **{
                name: coordinates(table, name)
                for name in ("from_size", "start", "to_size", "to_start")
            },
            "to_strand": strands(table, "to_strand"),
        }
    )


def _blocks(source: Source, lines: pl.DataFrame) -> pl.DataFrame:
    # The last block of a chain has no gaps after it.
    padded = (lines["text"] + " 0 0").str.extract_all(r"\S+")
    table = Table(source, lines["line"], padded, None, {"size": 0, "gap": 1, "to_gap": 2})
    return pl.DataFrame({name: coordinates(table, name) for name in table.positions})
