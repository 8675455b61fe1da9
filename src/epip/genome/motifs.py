"""Find CTCF motifs, with their orientation, in a genome's sequence."""

from functools import cache
from itertools import product

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.compiled import compiled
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
# A word's score is the sum of three looked-up parts. They overlap by a base, for the background.
_PART = 7
_NUMBERS = bytes("ACGT".find(chr(letter).upper()[0]) % 5 for letter in range(256))
"""Translates a letter to its base's number, or to 4."""
_SCHEMA = pl.Schema({"start": pl.Int64(), "score": pl.Float64(), "is_forward": pl.Boolean()})


def scan(sequence: Sequence) -> pl.DataFrame:
    """`chrom start end score strand` of the matches; the score is in bits."""
    found = _matches(np.frombuffer(sequence.bases.translate(_NUMBERS), np.uint8), _part_bits())
    hits = pl.DataFrame(found, schema=_SCHEMA, orient="row")
    return hits.select(
        pl.lit(sequence.chrom).alias("chrom"),
        "start",
        (pl.col("start") + WIDTH).alias("end"),
        pl.col("score").round(3),
        strand=pl.when("is_forward").then(pl.lit("+")).otherwise(pl.lit("-")),
    )


@compiled
def _matches(bases: Ints, parts: Floats) -> list[tuple[int, float, bool]]:
    """The last `WIDTH` bases, and their reverse complement, are kept at two bits a base."""
    found = []
    forward = reverse = known = 0
    mask, step = 4**_PART - 1, 2 * (_PART - 1)
    for at in range(len(bases)):
        known = known + 1 if bases[at] < 4 else 0
        base = int(bases[at]) & 3
        forward = (forward << 2 | base) & (4**WIDTH - 1)
        reverse = reverse >> 2 | (3 - base) << 2 * (WIDTH - 1)
        if known >= WIDTH:
            for word, is_forward in ((forward, True), (reverse, False)):
                bits = parts[0, word >> 2 * step] + parts[1, word >> step & mask]
                bits += parts[2, word & mask]
                if bits >= LEAST_BITS:
                    found.append((at - WIDTH + 1, bits, is_forward))
    return found


@cache
def _part_bits() -> Floats:
    """For each part and each run of bases, its log odds of being the motif's and not background."""
    counts = np.array(list(CTCF_COUNTS.values())) + PSEUDOCOUNT
    shares = np.log2(counts / counts.sum(axis=0))
    runs = np.array(list(product(range(4), repeat=_PART)))
    background = np.log2(TRANSITIONS)[runs[:, :-1], runs[:, 1:]].sum(axis=1)
    places = np.arange(1, WIDTH).reshape(-1, _PART - 1)
    parts = np.array([shares[runs[:, 1:], own].sum(axis=1) - background for own in places])
    parts[0] += (shares[:, 0] - np.log2(FIRST_BASE))[runs[:, 0]]
    return parts
