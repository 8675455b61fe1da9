import bioframe
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epip.genome.assemblies import named_assembly
from epip.intervals.chromosomes import canonical, in_order
from epip.intervals.overlaps import Intervals, merged
from epip.intervals.points import Points

spans = st.lists(st.tuples(st.integers(0, 60), st.integers(1, 25)), min_size=1, max_size=15)
weighted = st.lists(st.tuples(st.integers(0, 10_000), st.floats(0.01, 5)), max_size=20)
places = st.lists(st.integers(-500, 11_000), min_size=1, max_size=8).map(np.array)


def frame(drawn):
    return pd.DataFrame(
        [("chr1", start, start + width) for start, width in drawn],
        columns=["chrom", "start", "end"],
    )


def intervals(table):
    return Intervals(table["start"].to_numpy(), table["end"].to_numpy())


def points(drawn):
    ordered = sorted(drawn)
    return Points(np.array([at for at, _ in ordered], np.int64), np.array([w for _, w in ordered]))


@given(spans, spans)
def test_overlaps_agree_with_bioframe(queries, targets):
    queries, targets = frame(queries), frame(targets)
    expected = bioframe.overlap(queries, targets, how="inner", return_index=True)
    found = intervals(targets).join(intervals(queries))
    assert sorted(zip(*found, strict=True)) == sorted(
        zip(expected["index"], expected["index_"], strict=True)
    )
    counts = bioframe.count_overlaps(queries, targets)["count"]
    assert list(intervals(targets).count(intervals(queries))) == list(counts)


@given(spans)
def test_merging_agrees_with_bioframe(drawn):
    expected = bioframe.merge(frame(drawn), min_dist=None)
    ours = merged(pl.DataFrame(frame(drawn).to_dict("list")))
    assert ours.select("start", "end").rows() == list(
        zip(expected["start"], expected["end"], strict=True)
    )


@given(weighted, places)
def test_sums_over_points_equal_the_obvious_loops(drawn, at):
    ours = points(drawn)
    left, right = ours.sides(at, 700)
    pull = ours.pull(at, reach=4_000, floor=50, exponent=1.024)
    for i, x in enumerate(at):
        assert ours.before(at)[i] == pytest.approx(sum(w for p, w in drawn if p < x))
        assert left[i] == pytest.approx(sum(w * np.exp((p - x) / 700) for p, w in drawn if p < x))
        assert right[i] == pytest.approx(sum(w * np.exp((x - p) / 700) for p, w in drawn if p >= x))
        near = [(p, w) for p, w in drawn if -4_000 <= p - x < 4_000]
        assert pull[i] == pytest.approx(
            sum(w * (50 / max(abs(p - x), 50)) ** 1.024 for p, w in near)
        )


@given(weighted, places, st.integers(-100, 9_000))
def test_strongest_point_in_a_range(drawn, at, width):
    ours = points(drawn)
    expected = [max((w for p, w in drawn if x <= p < x + width), default=0) for x in at]
    assert list(ours.strongest(ours.rank(at), ours.rank(at + width))) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("1", "chr1"),
        ("Chr1", "chr1"),
        ("CHRX", "chrX"),
        ("x", "chrX"),
        ("MT", "chrM"),
        ("2L", "chr2L"),
        ("IV", "chrIV"),
        ("NC_000001.11", "chr1"),
        ("NC_000023.10", "chrX"),
        ("NC_000067.7", "chr1"),
        ("KI270706.1", "chr1_KI270706v1_random"),
        ("chrUn_gl000220", "chrUn_gl000220"),
        ("scaffold_7", "scaffold_7"),
    ],
)
def test_chromosome_spellings(spelling, name):
    assert canonical(spelling) == name


def test_chromosome_order():
    expected = ["chr1", "chr2", "chr10", "chrX", "chr1_random", "scaffold_2", "scaffold_10"]
    assert in_order(expected[::-1]) == expected


@pytest.mark.parametrize("build", ["hg19", "hg38", "hs1", "mm9", "mm10", "mm39"])
def test_kept_sizes_are_bioframes(build):
    assert (
        named_assembly(build).sizes
        == bioframe.assembly_info(build).chromsizes.drop("chrM").to_dict()
    )
