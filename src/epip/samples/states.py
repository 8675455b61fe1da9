"""The enhancer states of a ChromHMM segmentation."""

from collections.abc import Sequence

import polars as pl

from epip.errors import input_error
from epip.genome.reference import Reference
from epip.io.formats.annotations import read_named_regions
from epip.io.source import Source
from epip.samples.checks import check_regions

_NUMBERED_STATE = r"^[EU]?(\d+)(_|$)"
_ENHANCER_STATES = ("4", "5", "6", "7")


def enhancer_states(sources: Sequence[Source], reference: Reference) -> pl.DataFrame:
    return pl.concat(_states_in(source, reference) for source in sources)


def _states_in(source: Source, reference: Reference) -> pl.DataFrame:
    """States named as enhancers; if none is, states 4-7, which they are in the paper's model."""
    segments = read_named_regions(source)
    check_regions(source, segments, reference)
    name = pl.col("name")
    states = segments.filter(name.str.contains("(?i)enh"))
    if states.is_empty():
        states = segments.filter(name.str.extract(_NUMBERED_STATE).is_in(_ENHANCER_STATES))
    if states.is_empty():
        raise input_error(source, "no enhancer states in column 4", "Name them Enh, or 4 to 7")
    return states
