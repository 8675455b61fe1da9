"""From a scorer to calls and result columns."""

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats
from epip.methods.protocol import Scorer
from epip.pairs import Pairs


def calls(scorer: Scorer, pairs: Pairs, scores: dict[str, Floats]) -> dict[str, Bools]:
    return {name: scores[name] >= at for name, at in scorer.thresholds(pairs.chrom).items()}


def links_table(scorer: Scorer, pairs: Pairs, sample: str, keep_all: bool = True) -> pl.DataFrame:
    """The result columns for a block's pairs, or for those of them that any score calls."""
    scores = scorer(pairs)
    called = calls(scorer, pairs, scores)
    keep = slice(None) if keep_all else np.flatnonzero(np.any(list(called.values()), axis=0))
    columns: dict[str, Floats | Bools] = {}
    for name in sorted(scores):
        columns |= {name: scores[name][keep], f"{name}_call": called[name][keep]}
    return pairs[keep].table(sample).with_columns(**columns)
