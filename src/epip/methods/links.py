"""From a scorer to result columns."""

import polars as pl

from epip.arrays import Bools, Floats
from epip.methods.protocol import Scorer, Verdicts
from epip.pairs import Pairs

# On a small contig, the gates cost more than they save.
_WORTH_GATING = 500


def links_table(scorer: Scorer, pairs: Pairs, sample: str) -> pl.DataFrame:
    """The result columns for all of a block's pairs."""
    return _table(pairs, scorer(pairs), slice(None), sample)


def called_links(scorer: Scorer, pairs: Pairs, sample: str) -> pl.DataFrame:
    """The same for those that any score calls. Hopeless pairs are not scored."""
    blocks = [pairs] if len(pairs) < _WORTH_GATING else pairs.blocks_of(scorer.hopeful(pairs))
    scored = ((block, scorer(block)) for block in blocks)
    return pl.concat(_table(block, found, found.called, sample) for block, found in scored)


def _table(pairs: Pairs, found: Verdicts, keep: Bools | slice, sample: str) -> pl.DataFrame:
    kept = pairs[keep]
    columns: dict[str, Floats | Bools | pl.Series] = {}
    for name in sorted(found.scores):
        columns |= {name: found.scores[name][keep], f"{name}_call": found.calls[name][keep]}
    columns["gene_type"] = kept.gene_types
    if found.expressed is not None:
        columns["expressed"] = pl.Series(found.expressed[keep], nan_to_null=True)
    return kept.table(sample).with_columns(**columns)
