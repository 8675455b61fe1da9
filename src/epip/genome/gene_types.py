"""Choose genes by their type, however the annotation spells it."""

from collections.abc import Sequence

import polars as pl

from epip.errors import unknown

ALL = "all"
CODING = "protein_coding"
# What older releases of GENCODE, and RefSeq, have for lncRNA.
_LONG_NON_CODING = (
    *("lincrna", "antisense", "antisenserna", "processedtranscript", "senseintronic"),
    *("senseoverlapping", "bidirectionalpromoterlncrna", "3primeoverlappingncrna", "macrolncrna"),
)


def of_types(genes: pl.DataFrame, types: Sequence[str] | None = None) -> pl.Series:
    """Which genes have one of these types; by default protein-coding, if any gene is.

    A gene without a type is never left out.
    """
    theirs = _keys(genes["gene_type"])
    wanted = _keys(pl.Series([CODING] if types is None else types, dtype=pl.String))
    known = set(theirs.drop_nulls())
    if ALL in wanted or not known or (types is None and wanted[0] not in known):
        return pl.repeat(True, len(genes), eager=True)
    for name, key in zip(types or (), wanted, strict=False):
        if key not in known and not (key == "lncrna" and known & set(_LONG_NON_CODING)):
            raise unknown(
                "gene type", name, [*genes["gene_type"].drop_nulls().unique().sort(), ALL]
            )
    if "lncrna" in wanted:
        wanted = pl.concat([wanted, pl.Series(_LONG_NON_CODING)])
    return theirs.is_in(wanted.implode()).fill_null(True)


def _keys(types: pl.Series) -> pl.Series:
    return types.str.to_lowercase().str.replace_all(r"[\W_]", "")
