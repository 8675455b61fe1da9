"""Which inputs the features may use, and the kinds of input that a model tells apart."""

from collections.abc import Iterable

from epip.samples.assays import COHESIN

InputSet = frozenset[str]
"""Assays (`open` for DNase and ATAC), and `motifs`, `genes` and the `PRIORS` if there are any."""

MARKS = (
    *("H3K9ac", "H3K4me2", "H3K4me1", "H3K4me3", "POL2"),
    *("H3K27me3", "H3K36me3", "H3K79me2", "H4K20me1"),
)
STAND_INS = MARKS[:5]
"""In this order, what shows activity in a sample without accessibility or H3K27ac."""
BINDERS = ("CTCF", *COHESIN)
PRIORS = ("gene priors", "site priors")
INPUTS = ("open", "H3K27ac", *BINDERS, *MARKS, "motifs", "genes", *PRIORS)
NO_ASSAY = "no assay"
WITHOUT_PRIORS = ", no priors"
"""Ends the name of a kind's calibration for genomes that lack some of the priors."""
_MANY_MARKS = 3

Needs = tuple[tuple[str, ...], ...]
"""Met by inputs that hold at least one of each group."""
ACTIVITY: Needs = (("open", "H3K27ac", *STAND_INS),)
GENES: Needs = (*ACTIVITY, ("genes",))
# Without CTCF or cohesin, open sites on a motif stand in.
ANCHORS: Needs = ((*BINDERS, "open"), (*BINDERS, "motifs"))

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


def is_met(needs: Needs, inputs: InputSet) -> bool:
    return not any(inputs.isdisjoint(group) for group in needs)


def usable(offered: Iterable[str]) -> InputSet:
    """Drop what cannot be used without something else."""
    inputs = set(offered)
    has_activity = not inputs.isdisjoint(("open", "H3K27ac", *STAND_INS))
    if not has_activity:
        inputs -= {"genes", *PRIORS, *MARKS}
    if inputs.isdisjoint(("open", *BINDERS)):
        inputs.discard("motifs")
    return frozenset(inputs)


def supported_kinds(inputs: InputSet) -> list[str]:
    """The kinds that these inputs meet the needs of, richest first."""
    has = set(inputs)
    has |= {"CTCF"} if has & set(BINDERS) else set()
    has |= {"cohesin"} if has & set(COHESIN) else set()
    has |= {"marks"} if len(has & set(MARKS)) >= _MANY_MARKS else set()
    has |= {"stand-in"} if has & set(STAND_INS) else set()
    return [kind for kind, needs in KINDS.items() if needs <= has]


def least_inputs(inputs: InputSet, kind: str) -> InputSet:
    """The part of `inputs` that makes it that kind, with nothing extra but its genes and priors."""
    needs = KINDS[kind]
    kept = {*needs, "genes", *PRIORS}
    kept |= {next(name for name in BINDERS if name in inputs)} if "CTCF" in needs else set()
    kept |= set(COHESIN) if "cohesin" in needs else set()
    kept |= set(MARKS) if "marks" in needs else set()
    kept |= {next(name for name in STAND_INS if name in inputs)} if "stand-in" in needs else set()
    return usable(inputs & kept)
