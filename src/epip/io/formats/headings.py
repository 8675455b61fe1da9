"""What a heading says of its column, in a table that no known tool wrote."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto

from epip.io.tables.layout import header_key

SIGNALS = (
    *("signalValue", "signal", "fold_enrichment", "fold_change", "Normalized Tag Count"),
    *("max signal", "total signal", "value", "pileup", "baseMean", "Conc", "score", "Peak Score"),
    "count",
)
"""The best first."""


class Meaning(Enum):
    DESCRIPTION = auto()
    """Of the row itself: its name, its strand, its width."""
    SIGNIFICANCE = auto()
    CONTRAST = auto()
    """A difference between conditions."""
    ANNOTATION = auto()
    """Says nothing of strength, as a distance or GC content."""
    MEASURE = auto()
    """Might be a strength, but is no sample's name."""
    UNKNOWN = auto()


_DESCRIPTION = re.compile(
    r"|(peak|region|interval|feature|row)?(names?|id|ids|number)|peaks?|region|interval|strand|"
    r"width|length|size|(abs)?summit|unnamed\d+|index|idx|thick(start|end)|itemrgb"
)
_SIGNIFICANCE = re.compile(
    r"(neg|minus|m)?(log|log10|lg)?(adj|adjusted|corrected)?"
    r"(p|q|pv|qv|pval|qval|pvalue|qvalue|fdr|idr|fwer)(adj|adjusted|bonf|bh)?(log10)?"
)
_CONTRAST = re.compile(r".*(log2?f(c|oldchange)|lfc|avgdiff).*|fold|pct[12]|stat|meandiff")
_ANNOTATING = {
    *("dist", "distance", "tss", "gc", "cpg", "percent", "percentage", "pct", "start", "end"),
    *("width", "length", "len", "position", "pos", "rank", "entrez", "strand", "midpoint"),
    *("mappability", "conservation", "phastcons", "phylop", "overlap", "summit", "id", "chr"),
}
_MEASURING = {
    *("enrichment", "height", "fold", "fc", "fe", "ratio", "area", "auc", "coverage", "depth"),
    *("count", "counts", "reads", "tags", "rpm", "rpkm", "cpm", "fpkm", "tpm", "mean", "median"),
    *("max", "min", "sum", "total", "avg", "average", "score", "signal", "strength", "intensity"),
    *("num", "n", "number", "support", "samples", "peaks", "cells", "replicates", "z", "zscore"),
    *("sd", "var", "variance", "std", "quantile", "frequency", "fraction", "reproducibility"),
}
_FILLING = {
    *("to", "of", "from", "in", "by", "per", "peak", "nearest", "closest", "gene", "content"),
    *("bias", "log", "norm", "normalized", "normalised", "raw", "read", "tag", "abs", "bp", "kb"),
}
# These name no sample, whatever stands beside them.
_DECISIVE = {"dist", "distance", "tss", "percent", "pct", "length", "width"}
_TESTS = {"pval", "pvalue", "padj", "qval", "qvalue", "fdr"}
_KNOWN_WORD = re.compile(
    "|".join(sorted(_ANNOTATING | _MEASURING | _FILLING, key=lambda word: (-len(word), word)))
)


def meanings(headings: Sequence[str]) -> list[Meaning]:
    """Words that several headings all share, as in `WT_count` and `KO_count`, do not count."""
    shared = set.intersection(*map(_words, headings)) if len(headings) > 1 else set()
    return [meaning(heading, shared - _DECISIVE - _TESTS) for heading in headings]


def meaning(heading: str, ignored: Collection[str] = ()) -> Meaning:
    key, words = header_key(heading), _words(heading)
    if _DESCRIPTION.fullmatch(key):
        return Meaning.DESCRIPTION
    if _SIGNIFICANCE.fullmatch(key) or words & _TESTS:
        return Meaning.SIGNIFICANCE
    if _CONTRAST.fullmatch(key):
        return Meaning.CONTRAST
    words = words.difference(ignored) or words
    is_all_known = words <= _ANNOTATING | _MEASURING | _FILLING
    if words & _DECISIVE or (is_all_known and words & _ANNOTATING):
        return Meaning.ANNOTATION
    return Meaning.MEASURE if is_all_known and words & _MEASURING else Meaning.UNKNOWN


def _words(heading: str) -> set[str]:
    """`distToTSS` has dist, to and tss, and so has `DISTTOTSS`."""
    words: set[str] = set()
    for word in map(str.lower, re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", heading)):
        parts = _KNOWN_WORD.findall(word)
        words.update(parts if "".join(parts) == word else [word])
    return words
