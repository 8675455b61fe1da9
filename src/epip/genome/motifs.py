"""Find CTCF motifs, with their orientation, in a genome's sequence."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from epip.io.formats.sequence import Sequence

# JASPAR MA0139.1 (CC BY 4.0).
CTCF_COUNTS = {
    "A": [87, 167, 281, 56, 8, 744, 40, 107, 851, 5, 333, 54, 12, 56, 104, 372, 82, 117, 402],
    "C": [291, 145, 49, 800, 903, 13, 528, 433, 11, 0, 3, 12, 0, 8, 733, 13, 482, 322, 181],
    "G": [76, 414, 449, 21, 0, 65, 334, 48, 32, 903, 566, 504, 890, 775, 5, 507, 307, 73, 266],
    "T": [459, 187, 134, 36, 2, 91, 11, 324, 18, 3, 9, 341, 8, 71, 67, 17, 37, 396, 59],
}
WIDTH = 19
# These find most of the published hits that the shipped model was trained with.
P_VALUE = 2e-5
BACKGROUND = {"A": 19 / 64, "C": 13 / 64, "G": 13 / 64, "T": 19 / 64}
_PSEUDOCOUNT = 0.2
_WINDOW = 1 << 21
_KNOWN_BASES = re.compile(rf"[ACGT]{{{WIDTH},}}")
_SCHEMA = pl.Schema({"start": pl.Int64(), "score": pl.Float64(), "strand": pl.String()})


def scan(sequence: Sequence) -> pl.DataFrame:
    """`chrom start end score strand` of the matches; the score is in bits."""
    hits = pl.DataFrame(list(_hits(sequence)), schema=_SCHEMA, orient="row").sort("start", "strand")
    return hits.select(
        pl.lit(sequence.chrom).alias("chrom"),
        "start",
        (pl.col("start") + WIDTH).alias("end"),
        pl.col("score").round(3),  # The two strands sum in opposite orders, and must tie.
        "strand",
    )


def _hits(sequence: Sequence) -> Iterator[tuple[int, float, str]]:
    import lightmotif

    matrices, threshold = _scoring()
    for offset in range(0, sequence.length, _WINDOW):
        bases = sequence.fetch(offset, min(offset + _WINDOW + WIDTH - 1, sequence.length)).upper()
        for run in _KNOWN_BASES.finditer(bases):
            striped = lightmotif.stripe(run[0])
            for strand, matrix in matrices.items():
                scores = matrix.calculate(striped)
                for at in scores.threshold(threshold):
                    if at <= len(run[0]) - WIDTH:
                        yield offset + run.start() + at, scores[at], strand


@cache
def _scoring() -> tuple[dict[str, Any], float]:
    import lightmotif

    counts = np.array(list(CTCF_COUNTS.values())) + _PSEUDOCOUNT
    shares = zip(CTCF_COUNTS, counts / counts.sum(axis=0), strict=True)
    bits = {base: np.log2(share / BACKGROUND[base]).tolist() for base, share in shares}
    forward = lightmotif.ScoringMatrix(bits, dict(BACKGROUND))
    return {"+": forward, "-": forward.reverse_complement()}, forward.score(P_VALUE)
