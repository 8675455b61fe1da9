"""What a sample's own loops or contact map add to `regulation`: one slope each, fitted in K562."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from scipy.optimize import minimize

from benchmarks import data, labels
from benchmarks.recipe import regulation
from benchmarks.recipe.examples import examples_of
from epip.genome.lift import lift
from epip.io.formats.loops import read_loops
from epip.methods.boosted.ensemble import Term
from epip.methods.boosted.features.evidence import ENRICHMENT, IN_LOOP
from epip.methods.boosted.features.inputs import KINDS
from epip.trees.forest import Forest, Tree

LOOP_FILES = {
    "Hi-C loops": "loops/GSE63525_K562_HiCCUPS_looplist.txt.gz",
    "H3K27ac HiChIP loops": "loops/K562_H3K27ac_FitHiChIP.hg38.lr.gz",
    "ChIA-PET clusters": "chia-pet/K562.bedpe.gz",
}
_KINDS = ("accessibility + motifs", "accessibility + H3K27ac + motifs")
_SLOPE_SPREAD = 0.5
_STEPS = np.arange(-1.5, 2, 0.1) + 0.05


@cache
def loops(path: str) -> pl.DataFrame:
    """On hg19. Each anchor moves with its middle."""
    table = read_loops(data.source(path))
    return lifted_loops(table) if ".hg38." in path else table


def lifted_loops(table: pl.DataFrame) -> pl.DataFrame:
    for chrom, start, end in (("chrom", "start", "end"), ("chrom2", "start2", "end2")):
        middle = (pl.col(start) + pl.col(end)) // 2
        points = table.select(chrom=chrom, start=middle, end=middle + 1)
        found = lift(points, data.chain("hg38ToHg19"), 1)
        shift = found["start"] - points["start"].gather(found["row"])
        table = table[found["row"]].with_columns(
            found["chrom"].alias(chrom), (pl.col(start, end) + shift).clip(0)
        )
    return table


@cache
def _held_out() -> pl.DataFrame:
    """`pair chrom label log_odds feature value`, the log odds being from peaks alone."""
    k562, frames = data.sample("K562"), []
    for path in LOOP_FILES.values():
        for kind in _KINDS:
            tested = examples_of(
                replace(k562, loops=loops(path)), labels.crispr(), kind, measured=True
            )
            for fold in data.FOLDS:
                part = tested.where(pl.col("chrom").is_in(fold))
                facts = (
                    part.about.select("chrom", "label")
                    .with_row_index("pair")
                    .with_columns(log_odds=regulation.ensemble(fold).log_odds(kind, part.matrix))
                )
                frames += (
                    facts.with_columns(feature=pl.lit(name), value=part.matrix[name])
                    for name in (IN_LOOP.name, ENRICHMENT.name)
                )
    return pl.concat(frames).drop_nans("value")


def slope(feature: str, without: tuple[str, ...] = ()) -> float:
    rows = _held_out().filter(~pl.col("chrom").is_in(without), feature=feature)
    known, value, label = (rows[name].to_numpy() for name in ("log_odds", "value", "label"))

    copies = len(rows) / rows.n_unique(["chrom", "pair"])

    def loss(line) -> float:
        intercept, slope = line
        misfit = np.logaddexp(0, (1 - 2 * label) * (known + intercept + slope * value)).sum()
        # The map covers few tested pairs, so slopes are drawn toward 1, which is ABC's rule.
        return misfit / copies + ((slope - 1) / _SLOPE_SPREAD) ** 2 / 2

    return float(minimize(loss, [0, 1]).x[1])


def terms(without: tuple[str, ...] = ()) -> list[Term]:
    """Each slope as a staircase of stumps, which is 0 where its feature is."""
    found = []
    for feature, steps in ((IN_LOOP.name, np.array([0.5])), (ENRICHMENT.name, _STEPS)):
        rise = slope(feature, without) * (steps[1] - steps[0] if len(steps) > 1 else 1)
        stumps = (
            Tree(*map(np.array, ([0, 0, 0], [at, 0, 0], [1, -1, -1], [2, -1, -1], values)))
            for at in steps
            for values in [[0.0, 0.0, rise] if at > 0 else [0.0, -rise, 0.0]]
        )
        forest = Forest.of(stumps, 1)
        found.append(Term(forest, (feature,), ("K562",), "CRISPR", tuple(KINDS), needs=(feature,)))
    return found
