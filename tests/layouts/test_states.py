"""Chromatin states: which of them are enhancers."""

import pytest

import epip
from tests.helpers import source
from tests.layouts.truth import GENES, PEAKS


@pytest.mark.parametrize(
    ("file", "names", "kept"),
    [
        ("encode.bed", (5, 9), 1_000),
        ("E003_18_core_K27ac_segments.bed", ("E5", "E9"), 2_000),
        ("dense.bed", ("5_Tx", "9_EnhA1"), 2_000),
        ("my_model.bed", ("E5", "E9"), None),
    ],
)
def test_states_4_to_7_are_enhancers_only_in_encodes_model(file, names, kept):
    states = source([(*peak[:3], name) for peak, name in zip(PEAKS, names, strict=False)], file)
    inputs = {"genes": source(GENES), "enhancers": source(PEAKS), "tracks": {"chromhmm": states}}
    if kept is None:
        with pytest.raises(epip.EpipError, match="differ from model to model"):
            epip.features(method="paper", **inputs)
    else:
        assert set(epip.features(method="paper", **inputs)["start"]) == {kept}
