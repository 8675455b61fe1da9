"""Which inputs the context features may use, and the kinds of input that a model tells apart."""

from collections.abc import Iterable

from epip.samples.assays import COHESIN

View = frozenset[str]
"""Assays (`open` for DNase and ATAC), and `motifs` and `genes` if there are usable ones."""

MARKS = (
    *("H3K9ac", "H3K4me2", "H3K4me1", "H3K4me3", "POL2"),
    *("H3K27me3", "H3K36me3", "H3K79me2", "H4K20me1"),
)
STAND_INS = MARKS[:5]
"""In this order, what shows activity in a sample without accessibility or H3K27ac."""
BINDERS = ("CTCF", *COHESIN)
INPUTS = ("open", "H3K27ac", *BINDERS, *MARKS, "motifs", "genes")
NO_ASSAY = "no assay"
_MANY_MARKS = 3

# Richest first: a sample is of the first kind whose needs it meets.
_BASES = {
    "all assays": ("open", "H3K27ac", "CTCF", "cohesin", "marks"),
    "accessibility + H3K27ac + CTCF": ("open", "H3K27ac", "CTCF"),
    "H3K27ac + CTCF": ("H3K27ac", "CTCF"),
    "accessibility + CTCF": ("open", "CTCF"),
    "accessibility + H3K27ac": ("open", "H3K27ac"),
    "accessibility": ("open",),
    "H3K27ac": ("H3K27ac",),
    "another active mark": ("stand-in",),
    "CTCF": ("CTCF",),
    NO_ASSAY: (),
}
KINDS = {
    name + " + motifs" * bool(motifs): frozenset((*needs, *motifs))
    for name, needs in _BASES.items()
    for motifs in ([("motifs",), ()] if {"open", "CTCF"} & set(needs) else [()])
}


def usable(inputs: Iterable[str]) -> View:
    """Drop what cannot be used without something else."""
    view = set(inputs)
    has_activity = not view.isdisjoint(("open", "H3K27ac", *STAND_INS))
    if not has_activity:
        view -= {"genes", *MARKS}
    if view.isdisjoint(("open", *BINDERS)):
        view.discard("motifs")
    return frozenset(view)


def supported_kinds(view: View) -> list[str]:
    """The kinds that the view meets the needs of, richest first."""
    has = set(view)
    has |= {"CTCF"} if has & set(BINDERS) else set()
    has |= {"cohesin"} if has & set(COHESIN) else set()
    has |= {"marks"} if len(has & set(MARKS)) >= _MANY_MARKS else set()
    has |= {"stand-in"} if has & set(STAND_INS) else set()
    return [kind for kind, needs in KINDS.items() if needs <= has]


def least_view(view: View, kind: str) -> View:
    """The part of `view` that makes it that kind, with nothing extra but its gene list."""
    needs = KINDS[kind]
    kept = {*needs, "genes"}
    kept |= {next(name for name in BINDERS if name in view)} if "CTCF" in needs else set()
    kept |= set(COHESIN) if "cohesin" in needs else set()
    kept |= set(MARKS) if "marks" in needs else set()
    kept |= {next(name for name in STAND_INS if name in view)} if "stand-in" in needs else set()
    return usable(view & kept)
