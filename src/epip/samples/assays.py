"""The assays and other kinds of file that a sample can have, and their spellings."""

import re

from epip.errors import unknown

PAPER_ASSAYS = (
    *("DNase", "H3K4me1", "H3K4me2", "H3K4me3", "H3K27ac", "H3K27me3", "H3K36me3", "H3K79me2"),
    *("H3K9ac", "H4K20me1", "CTCF", "POL2", "RAD21", "SMC3"),
)
ASSAYS = ("ATAC", *PAPER_ASSAYS)
ACCESSIBILITY = ("DNase", "ATAC")
COHESIN = ("RAD21", "SMC3")
ACTIVITY = (*ACCESSIBILITY, "H3K27ac")
"""The assays whose peaks are candidate enhancers, the preferred first."""
AT_PROMOTERS = (*ACTIVITY, "H3K4me3", "H3K4me2", "H3K9ac", "POL2")
"""Assays whose peaks pile up at TSSs."""
STAND_INS = ("EP300", "H3K18ac", "MED1", "PRO-cap", "CAGE")
"""In this order, other marks of activity that can take the place of a missing H3K27ac."""
SIGNAL_ROLES = (*ASSAYS, *STAND_INS)
FILTERS = ("chromhmm", "expression", "active_promoters")
LABELS = ("loops", "contacts")
ROLES = (*SIGNAL_ROLES, "enhancers", *FILTERS, *LABELS)

_ALIASES = {
    "DNase": ("dnasei", "dnase1", "dhs"),
    "ATAC": ("scatac", "snatac", "omniatac"),
    "POL2": ("polr2a", "polii", "rnapii", "rnapol2", "rnapolii", "rnap2", "pol2b"),
    "EP300": ("p300", "cbp", "crebbp"),
    "PRO-cap": ("grocap",),
    "CAGE": ("netcage",),
    "expression": ("rna", "tpm"),
    "enhancers": ("enhancer",),
    "contacts": ("hic", "microc"),
    "loops": ("loop", "chiapet", "hiccups"),
}


def _key(spelling: str) -> str:
    key = re.sub(r"[\W_]", "", spelling).casefold()
    return re.sub(r"(?<=k)0", "", re.sub(r"(chip)?(seq)?$", "", key))


_BY_KEY = {_key(role): role for role in ROLES} | {
    alias: role for role, aliases in _ALIASES.items() for alias in aliases
}


def find_role(spelling: str) -> str | None:
    """`H3k27ac`, `DNase-seq` and `POLR2A` are `H3K27ac`, `DNase` and `POL2`."""
    return _BY_KEY.get(_key(spelling))


def parse_role(spelling: str) -> str:
    if (role := find_role(spelling)) is None:
        raise unknown("assay", spelling, ROLES)
    return role
