"""Files that join two places: loops, listed pairs and contact matrices."""

import pytest

import epip
from epip.io.formats.loops import read_loops
from tests.helpers import source
from tests.layouts.truth import GENES, PEAKS


def test_fit_hi_cs_significant_bins_are_loops():
    text = "chr1 fragmentMid1 chr2 fragmentMid2 q-value\n1 15000 1 85000 0.01\n1 15000 1 25000 0.9"
    assert read_loops(source(text)).rows() == [("chr1", 10_000, 20_000, "chr1", 80_000, 90_000)]


def test_abcs_pairs_with_headings_that_read_as_patterns(run, write):
    pairs = write(
        "p.tsv",
        [("chr", "start", "end", "TargetGeneTSS", "^a.*$", "*"), ("chr1", 5, 90, 1800, "x", 7)],
    )
    done = run("predict", "-g", write("g.bed", GENES), "--pairs", pairs)
    assert [line.split("\t")[-2:] for line in done.out.splitlines()] == [["^a.*$", "*"], ["x", "7"]]


def test_square_storage_is_not_damage(tmp_path):
    import cooler
    import pandas as pd

    bins = cooler.binnify(pd.Series({"chr1": 20_000}), 5_000)
    pixels = pd.DataFrame({"bin1_id": [0, 1], "bin2_id": [1, 0], "count": [3, 3]})
    cooler.create_cooler(str(tmp_path / "m.cool"), bins, pixels, symmetric_upper=False)
    with pytest.raises(epip.EpipError, match="square storage"):
        epip.label(
            genes=source(GENES), enhancers=source(PEAKS), tracks={"contacts": tmp_path / "m.cool"}
        )
