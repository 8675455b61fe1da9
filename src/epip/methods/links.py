"""From a scorer to result columns."""

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats
from epip.methods.protocol import Scorer
from epip.pairs import Pairs


def links_table(scorer: Scorer, pairs: Pairs, sample: str, keep_all: bool = True) -> pl.DataFrame:
    """The result columns for a block's pairs, or for those of them that any score calls."""
    found = scorer(pairs)
    keep = slice(None) if keep_all else np.flatnonzero(found.called)
    kept = pairs[keep]
    columns: dict[str, Floats | Bools | pl.Series] = {}
    for name in sorted(found.scores):
        columns |= {name: found.scores[name][keep], f"{name}_call": found.calls[name][keep]}
    columns["gene_type"] = kept.gene_types
    if found.expressed is not None:
        columns["expressed"] = pl.Series(found.expressed[keep], nan_to_null=True)
    return kept.table(sample).with_columns(**columns)
