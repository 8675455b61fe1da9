"""Find CTCF motifs, with their orientation, in a genome's sequence."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.io.formats.sequence import Sequence

# JASPAR MA0139.1 (CC BY 4.0).
CTCF_COUNTS = {
    "A": [87, 167, 281, 56, 8, 744, 40, 107, 851, 5, 333, 54, 12, 56, 104, 372, 82, 117, 402],
    "C": [291, 145, 49, 800, 903, 13, 528, 433, 11, 0, 3, 12, 0, 8, 733, 13, 482, 322, 181],
    "G": [76, 414, 449, 21, 0, 65, 334, 48, 32, 903, 566, 504, 890, 775, 5, 507, 307, 73, 266],
    "T": [459, 187, 134, 36, 2, 91, 11, 324, 18, 3, 9, 341, 8, 71, 67, 17, 37, 396, 59],
}
WIDTH = 19
# The built-in hits were scored against a background in which each base depends on the last, so
# that a CpG counts as rare. These are its chances of A, C, G and T after each of those.
TRANSITIONS = np.array(
    [
        [0.327, 0.175, 0.240, 0.258],
        [0.356, 0.254, 0.053, 0.337],
        [0.288, 0.212, 0.256, 0.244],
        [0.226, 0.201, 0.248, 0.325],
    ]
)
FIRST_BASE = np.array([0.295, 0.205, 0.205, 0.295])
LEAST_BITS = 12.41
"""Where those hits have p = 1e-5."""
PSEUDOCOUNT = 0.2
# A quick pass finds the windows that could reach that with their CpGs.
_CANDIDATE_BITS = 2.0
_WINDOW = 1 << 21
_LETTERS = np.frombuffer(b"ACGT", np.uint8)
_KNOWN_BASES = re.compile(rf"[ACGT]{{{WIDTH},}}")
_SCHEMA = pl.Schema({"start": pl.Int64(), "score": pl.Float64(), "strand": pl.String()})


def scan(sequence: Sequence) -> pl.DataFrame:
    """`chrom start end score strand` of the matches; the score is in bits."""
    hits = pl.DataFrame(list(_hits(sequence)), schema=_SCHEMA, orient="row").sort("start", "strand")
    return hits.select(
        pl.lit(sequence.chrom).alias("chrom"),
        "start",
        (pl.col("start") + WIDTH).alias("end"),
        pl.col("score").round(3),
        "strand",
    )


def _hits(sequence: Sequence) -> Iterator[tuple[int, float, str]]:
    import lightmotif

    for offset in range(0, sequence.length, _WINDOW):
        bases = sequence.fetch(offset, min(offset + _WINDOW + WIDTH - 1, sequence.length)).upper()
        for run in _KNOWN_BASES.finditer(bases):
            striped = lightmotif.stripe(run[0])
            codes = np.searchsorted(_LETTERS, np.frombuffer(run[0].encode(), np.uint8))
            for strand, matrix in _quick_matrices().items():
                at = np.array(matrix.calculate(striped).threshold(_CANDIDATE_BITS), np.int64)
                at = at[at <= len(codes) - WIDTH]
                words = codes[at[:, None] + np.arange(WIDTH)]
                bits = _bits(words if strand == "+" else 3 - words[:, ::-1])
                for hit in np.flatnonzero(bits >= LEAST_BITS):
                    yield offset + run.start() + int(at[hit]), float(bits[hit]), strand


def _bits(words: Ints) -> Floats:
    """The log odds that each row of base numbers is the motif, rather than background."""
    motif = _log_shares()[words, np.arange(WIDTH)].sum(axis=1)
    background = np.log2(TRANSITIONS)[words[:, :-1], words[:, 1:]].sum(axis=1)
    return np.asarray(motif - background - np.log2(FIRST_BASE)[words[:, 0]])


@cache
def _log_shares() -> Floats:
    counts = np.array(list(CTCF_COUNTS.values())) + PSEUDOCOUNT
    return np.asarray(np.log2(counts / counts.sum(axis=0)))


@cache
def _quick_matrices() -> dict[str, Any]:
    import lightmotif

    bits = _log_shares() - np.log2(FIRST_BASE)[:, None]
    forward = lightmotif.ScoringMatrix(dict(zip(CTCF_COUNTS, bits.tolist(), strict=True)))
    return {"+": forward, "-": forward.reverse_complement()}
