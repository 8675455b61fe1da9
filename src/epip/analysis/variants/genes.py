"""Rank the genes of each credible set, by position and by the enhancers that its variants lie in.

Each variant shares its PIP among the genes around it, by a conditional logit of a few terms.
"""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import polars as pl

from epip.genome.promoters import promoters_of
from epip.intervals.overlaps import nearest_rows, overlapping_rows, overlaps_any

REFERENCES = 1
"""The version of the priors that the shipped weights were fitted on."""
_REACH = 500_000
_NEAR = 1_000
_FEWEST_SHOWN = 3
_LEAST_SHOWN = 0.05
TERMS = {
    "log distance to the gene": (pl.col("distance") + _NEAR).log10(),
    "log distance to its TSS": (pl.col("tss_distance") + _NEAR).log10(),
    "the link's score": pl.col("link").fill_null(0),
    "log expression in the gene's best tissues": pl.col("high"),
}


@cache
def shipped_weights() -> dict[str, float]:
    """`make model` fits them."""
    weights: dict[str, float] = json.loads(files(__package__).joinpath("weights.json").read_text())
    return weights


def surroundings(placed: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """`number nearest_gene gene_distance in_promoter in_gene`."""
    found = nearest_rows(placed, genes, genes["tss"])
    return placed.select(
        "number",
        nearest_gene=genes["gene"].gather(found["row"]),
        gene_distance=found["distance"],
        in_promoter=overlaps_any(placed, promoters_of(genes)),
        in_gene=(found["distance"] == 0).fill_null(False),
    )


def candidate_genes(
    placed: pl.DataFrame, genes: pl.DataFrame, evidence: pl.DataFrame
) -> pl.DataFrame:
    """Each variant with the genes near it, its nearest however far, and any that it is linked to.

    `genes` have the prior `high`. `evidence` is as in `VariantLinks`, for all samples.
    """
    reach = nearest_rows(placed, genes, genes["tss"])["distance"].fill_null(0).clip(_REACH)
    around = placed.with_columns(pl.col("start") - reach, pl.col("end") + reach)
    near = pl.DataFrame(
        dict(zip(("variant_row", "gene_row"), overlapping_rows(around, genes), strict=True))
    )
    linked = (
        evidence.filter("call")
        .join(placed.with_row_index("variant_row"), on="number")
        .join(genes.with_row_index("gene_row"), on=["chrom", "gene_id"])
        .select(pl.col(near.columns).cast(pl.Int64))
    )
    rows = pl.concat([near, linked]).unique()
    variant, gene = placed[rows["variant_row"]], genes[rows["gene_row"]]
    promoter = promoters_of(gene)
    first, last = variant["start"], variant["end"] - 1
    pairs = variant.select(
        "number", "variant", "set", "pip", "chrom", position=first + 1
    ).with_columns(
        *gene.select("gene", "gene_id", "tss", "high"),
        distance=pl.max_horizontal(gene["start"] - last, first - gene["end"] + 1, 0),
        tss_distance=pl.max_horizontal(gene["tss"] - last, first - gene["tss"], 0),
        in_promoter=(first < promoter["end"]) & (last >= promoter["start"]),
    )
    links = (
        evidence.sort("score", "sample")
        .group_by("number", "gene_id")
        .agg(
            link=pl.last("score"),
            sample=pl.last("sample"),
            linked_in=pl.col("sample").filter("call"),
        )
    )
    # A gene with several TSSs stands by its nearest.
    pairs = pairs.sort("number", "tss_distance", "gene_id", "tss").unique(
        ["number", "gene_id"], keep="first", maintain_order=True
    )
    return pairs.join(links, on=["number", "gene_id"], how="left", maintain_order="left")


def ranked_genes(
    candidates: pl.DataFrame, score: str, weights: Mapping[str, float]
) -> pl.DataFrame:
    """For each set: its best three genes, any with a called link, and any with some support."""
    odds = pl.sum_horizontal(TERMS[name] * weight for name, weight in weights.items()).exp()
    shares = candidates.with_columns(odds=odds).with_columns(
        share=pl.col("pip") * pl.col("odds") / pl.sum("odds").over("number"),
        is_linked=pl.col("linked_in").list.len().fill_null(0) > 0,
        order=pl.min("number").over("set"),
    )
    linked_in = pl.col("linked_in").list.explode(keep_nulls=False, empty_as_null=False)
    basis = (
        pl.when(pl.last("in_promoter")).then(pl.lit("promoter"))
        .when(pl.col("is_linked").any()).then(pl.lit("enhancer"))
        .otherwise(pl.lit("position"))
    )  # fmt: skip
    by_gene = (
        shares.sort("share", "odds", "number")
        .group_by("set", "chrom", "gene_id")
        .agg(
            pl.last("order", "gene", "tss", "variant", "position", "pip", "distance", "odds"),
            pl.col("link").max().alias(score),
            support=pl.sum("share"),
            sample=pl.col("sample").sort_by("link", nulls_last=False).last(),
            linked_pip=pl.col("pip").filter("is_linked").sum(),
            linked_in=linked_in.unique().sort().str.join(","),
            basis=basis,
        )
    )
    ranked = by_gene.sort("order", -pl.col("support"), -pl.col("odds"), "gene_id").with_columns(
        rank=pl.int_range(1, pl.len() + 1).over("set"),
        linked_in=pl.col("linked_in").replace("", None),
    )
    is_close = pl.col("support") >= _LEAST_SHOWN * pl.sum("support").over("set")
    return ranked.filter(
        (pl.col("rank") <= _FEWEST_SHOWN) | is_close | pl.col("linked_in").is_not_null()
    ).select(
        *("set", "rank", "gene", "gene_id", "chrom", "tss"),
        pl.col("support").round(4),
        *("basis", "variant", "position", "pip", "distance", score, "sample", "linked_in"),
        pl.col("linked_pip").round(4),
    )
