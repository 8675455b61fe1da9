"""The one spelling under which genes' ids and symbols are matched."""

import polars as pl

# GENCODE's annotations lifted to GRCh37 add a second number, as in ENSG00000102145.9_2.
_VERSION = r"\.\d+(_\d+)?(_PAR_Y)?"
_KNOWN_IDS = r"ENS[A-Z]*\d+|[NX][MR]_\d+"


def gene_key(column: str, *, any_id: bool = False) -> pl.Expr:
    """In capitals, and without an Ensembl or RefSeq id's version.

    `any_id` drops other ids' versions too, though some symbols differ only there.
    """
    versioned = f"^({'.+?' if any_id else _KNOWN_IDS}){_VERSION}$"
    return pl.col(column).str.to_uppercase().str.replace(versioned, "${1}").alias("key")
