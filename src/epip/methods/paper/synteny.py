"""The `css` feature: whether an enhancer stays near the gene's namesake in other species."""

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.genome.lift import lift
from epip.io.formats.synteny import Species
from epip.pairs import Pairs

MIN_MATCH = 0.1
REACH = 2_000_000


def conserved_synteny(pairs: Pairs, synteny: tuple[Species, ...]) -> Floats:
    symbols = pairs.promoters["gene"].str.to_uppercase()
    links = pl.DataFrame(
        {"row": pairs.enhancer.astype(np.uint32), "symbol": symbols[pairs.promoter]}
    )
    links = links.with_row_index("pair")
    scores = np.zeros(len(pairs))
    for species in synteny:
        conserved = _conserved_links(species, pairs.enhancers, symbols)
        scores[links.join(conserved, on=["row", "symbol"])["pair"].to_numpy()] += species.weight
    return scores.round(12)


def _conserved_links(species: Species, enhancers: pl.DataFrame, symbols: pl.Series) -> pl.DataFrame:
    """`row symbol` where that enhancer lands within 2 Mb of a gene with that symbol."""
    genes = species.genes.filter(pl.col("symbol").is_in(symbols.implode()))
    gap = pl.max_horizontal(
        pl.col("gene_start") - pl.col("end"), pl.col("start") - pl.col("gene_end")
    )
    near = _lifted(species, enhancers).join(genes, on="chrom").filter(gap <= REACH)
    return near.select("row", "symbol").unique()


def _lifted(species: Species, enhancers: pl.DataFrame) -> pl.DataFrame:
    if species.chain is not None:
        window = pl.col("end") > enhancers["start"].min(), pl.col("start") < enhancers["end"].max()
        return lift(enhancers, species.chain.filter(*window), MIN_MATCH)
    assert species.lifted is not None
    origins = enhancers.select(pl.col("chrom", "start", "end").name.prefix("from_"))
    return origins.with_row_index("row").join(species.lifted, on=origins.columns)
