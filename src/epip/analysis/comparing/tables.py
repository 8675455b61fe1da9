"""The two tables that a comparison gives: links and genes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.analysis.comparing.changes import Changes, spread
from epip.analysis.comparing.genes import GeneChanges
from epip.arrays import Bools, Floats, Ints
from epip.intervals.overlaps import PLACE

_STATUSES = pl.Series(["undetermined", "shared", "specific"])


@dataclass(frozen=True)
class ScoredLinks:
    rows: pl.DataFrame
    """As `Pairs.table`, with `gene_type`, `gene_row` and the row of the `enhancer`."""
    scores: Floats
    """With a column for each condition."""
    called: Bools


def link_table(
    links: ScoredLinks, changes: Changes, names: Sequence[str], score: str
) -> tuple[pl.DataFrame, Bools, Bools]:
    """The table, and the conditions that gained and that lost each link."""
    enhancer = links.rows["enhancer"].to_numpy()
    gained = changes.higher[enhancer] & links.called
    is_specific = gained.any(axis=1)
    lost = changes.lower[enhancer] & is_specific[:, None]

    def listed(flags: Bools) -> pl.Expr:
        chosen = (
            pl.when(pl.Series(f)).then(pl.lit(n)) for n, f in zip(names, flags.T, strict=True)
        )
        return pl.concat_str(chosen, separator=",", ignore_nulls=True).replace("", None)

    table = links.rows.drop("sample", "_name", "gene_type", "gene_row", "enhancer").with_columns(
        *(pl.Series(f"{score}_{name}", s) for name, s in zip(names, links.scores.T, strict=True)),
        difference=spread(links.scores),
        status=_STATUSES.gather(np.where(is_specific, 2, links.called.all(axis=1))),
        specific_to=listed(gained),
        absent_from=listed(lost),
        log2_change=_measured(changes.log2_change[enhancer]),
        fdr=pl.Series(changes.fdr[enhancer], nan_to_null=True),
        gene_type=links.rows["gene_type"],
    )
    return table, gained, lost


def with_user_columns(links: pl.DataFrame, enhancers: pl.DataFrame | None) -> pl.DataFrame:
    """One that has the name of a result's column gains `_input`."""
    if enhancers is None:
        return links
    columns = enhancers.unique(PLACE, keep="first")
    return links.join(columns, on=PLACE, how="left", suffix="_input", maintain_order="left")


def gene_table(
    genes: pl.DataFrame,
    names: Sequence[str],
    inputs: GeneChanges,
    rna: Floats | None,
    link_genes: Ints,
    link_flags: Mapping[str, Bools],
    max_fdr: float,
) -> pl.DataFrame:
    """A row for each gene and condition. Linked and significant genes lead, by their change."""

    def of_condition(at: int) -> pl.DataFrame:
        counts = {
            name: np.bincount(link_genes[flags[:, at]], minlength=len(genes))
            for name, flags in link_flags.items()
        }
        return genes.select(
            "chrom",
            "gene",
            "gene_id",
            sample=pl.lit(names[at]),
            **counts,
            net=counts["gained"] - counts["lost"],
            change=_measured(inputs.change[:, at]),
            fdr=pl.Series(inputs.fdr, nan_to_null=True),
            **{} if rna is None else {"rna_change": _measured(rna[:, at])},
            condition=pl.lit(at, pl.Int64),
        ).with_row_index("gene_row")

    rows = pl.concat(map(of_condition, range(len(names)))).drop_nulls("change")
    is_significant = (pl.col("fdr") <= max_fdr).fill_null(False)
    is_linked = pl.col("links").max().over("gene_row") > 0
    return (
        rows.join(inputs.drivers, on=["gene_row", "condition"], how="left")
        .sort(
            ~is_linked,
            ~is_significant,
            -pl.col("change").abs().max().over("gene_row"),
            "gene_row",
            "condition",
        )
        .drop("gene_row", "condition")
    )


def _measured(values: Floats) -> pl.Series:
    """Rounded, so that no change reads as 0 and not as 1e-16."""
    return pl.Series(values.round(4) + 0.0, nan_to_null=True)
