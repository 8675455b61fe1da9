"""The enhancer states of a ChromHMM segmentation."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import polars as pl

from epip.errors import input_error
from epip.genome.reference import Reference
from epip.io.formats.annotations import read_named_regions
from epip.io.source import Source
from epip.samples.checks import check_regions

_NAMED_ENHANCER = r"(?i)enh|\b[pd]ELS\b"
_ENCODE = (4, 5, 6, 7)
# Roadmap's models, by their number of states, and the word in their files' names.
_ROADMAP = {
    15: ((6, 7, 12), "coreMarks"),
    18: ((7, 8, 9, 10, 11, 15), "core_K27ac"),
    25: (tuple(range(10, 19)), "imputed12marks"),
}


def enhancer_states(sources: Sequence[Source], reference: Reference) -> pl.DataFrame:
    return pl.concat(_states_in(source, reference) for source in sources)


def _states_in(source: Source, reference: Reference) -> pl.DataFrame:
    """States named as enhancers or, where they have only numbers, those of a published model."""
    segments = read_named_regions(source)
    check_regions(source, segments, reference)
    names = segments["name"]
    number = names.str.extract(r"^[EU]?(\d{1,3})$").cast(pl.Int64)
    if number.has_nulls():
        states = segments.filter(names.str.contains(_NAMED_ENHANCER))
    else:
        model, wanted = _model(source, number.sort()[-1], names.str.contains(r"^\d").all())
        source.reading.format = f"{model}, whose enhancers are states {', '.join(map(str, wanted))}"
        states = segments.filter(number.is_in(wanted))
    if states.is_empty():
        raise input_error(source, "no enhancer states in column 4", "Name them Enh")
    return states


def _model(source: Source, last: int, are_bare: bool) -> tuple[str, Sequence[int]]:
    """ChromHMM numbers the states of every model alike, so the file's name has to tell."""
    file = PurePath(source.name).name
    for count, (states, word) in _ROADMAP.items():
        named = rf"{word}|(?<!\d){count}\D.*roadmap|roadmap\D?{count}(?!\d)"
        if last <= count and re.search(named, file, re.IGNORECASE):
            return f"Roadmap's {count}-state model", states
    if last in (18, 25):
        return f"Roadmap's {last}-state model", _ROADMAP[last][0]
    if are_bare and last <= 15:
        return "ENCODE's 15-state model", _ENCODE
    problem = "its states have only numbers, which differ from model to model"
    raise input_error(source, problem, "Name the enhancer states Enh, as a mnemonics file does")
