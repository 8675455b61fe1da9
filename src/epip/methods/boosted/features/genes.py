"""Features of the gene itself: its body, and what it is like in other tissues."""

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.intervals.points import Points
from epip.methods.boosted.features.block import Block, once
from epip.methods.boosted.features.declaration import (
    EITHER,
    LOWERS,
    RAISES,
    Direction,
    Feature,
    Group,
)
from epip.methods.boosted.features.inputs import ACTIVITY

_MARGIN = 1_000
_USUAL_LENGTH = 20_000
_ACTIVITY = Group.PROMOTER_ACTIVITY


@once
def _body(block: Block) -> tuple[Ints, Ints]:
    genes, tss = block.pairs.promoters, block.promoter_sites
    length = genes["length"].replace(1, None).fill_null(_USUAL_LENGTH).to_numpy()
    low = tss - length * genes["strand"].ne_missing("+").to_numpy() - _MARGIN
    return low, tss + length * genes["strand"].ne_missing("-").to_numpy() + _MARGIN


def _strongest(block: Block, low: Ints, high: Ints) -> Floats:
    activity = block.tracks.activity
    return activity.strongest(activity.rank(low), activity.rank(high)).take(block.pairs.promoter)


def _strongest_on_body(block: Block) -> Floats:
    """An expressed gene has an active site even if its TSS is misplaced."""
    return _strongest(block, *_body(block))


def _strongest_near_tss(block: Block) -> Floats:
    return _strongest(block, block.promoter_sites - 2 * _MARGIN, block.promoter_sites + 2 * _MARGIN)


def _per_10kb(block: Block, points: Points) -> Floats:
    low, high = _body(block)
    return ((points.before(high) - points.before(low)) * 1e4 / (high - low)).take(
        block.pairs.promoter
    )


def _on_body(assay: str) -> Feature:
    def compute(block: Block) -> Floats:
        return _per_10kb(block, block.tracks.assays[assay].points)

    return Feature(f"{assay}_on_body_P", ((assay,),), _ACTIVITY, compute)


def of_genes(block: Block, values: pl.Series | None) -> Floats:
    """NaN for a gene that has no value."""
    if values is None:
        return np.full(len(block.pairs), np.nan, np.float32)
    found = values.gather(block.pairs.promoters["gene_row"]).cast(pl.Float32)
    return found.to_numpy().take(block.pairs.promoter)


def _prior(statistic: str, direction: Direction) -> Feature:
    def compute(block: Block) -> Floats:
        priors = block.tracks.gene_priors
        return of_genes(block, None if priors is None else priors[statistic])

    return Feature(
        f"tissues_{statistic}_P",
        (("gene priors",),),
        Group.GENE_IN_OTHER_TISSUES,
        compute,
        direction,
    )


BODY = (
    Feature("gene_body_P", ACTIVITY, _ACTIVITY, _strongest_on_body),
    Feature("activity_on_body_P", ACTIVITY, _ACTIVITY, lambda b: _per_10kb(b, b.tracks.activity)),
    Feature("activity_strongest_P", ACTIVITY, _ACTIVITY, _strongest_near_tss),
    *map(_on_body, ("H3K36me3", "H3K79me2", "H3K27me3", "POL2")),
)
# Housekeeping genes, which are high everywhere, respond little to enhancers.
PRIORS = (
    _prior("low", LOWERS),
    _prior("median", EITHER),
    _prior("high", EITHER),
    _prior("spread", RAISES),
    _prior("variation", RAISES),
)
