import cooler
import hictkpy
import numpy as np
import pandas as pd
import polars as pl
import pytest

import epip
from tests.helpers import source

BIN = 5_000
GENES = source([(chrom, 2_000, 3_000, f"G{chrom}", 0, "+") for chrom in ("chr1", "chr2")])
# The promoter is in bin 0. Each enhancer is named by the bins that it overlaps.
ENHANCERS = {
    (2,): 1,
    (3,): None,
    (4,): 0,
    (5,): None,
    (6,): 0,
    (4, 5): None,
    (1, 2): 1,
    (3, 4): None,
}
COUNTS = {1: 1, 2: 60, 3: 10, 4: 9, 5: 99}
VECTOR = [2, 1, 1, 1, 1, "NaN", 1, 1]


def label(contacts, **options):
    enhancers = [
        (c, bins[0] * BIN + 4_000, bins[-1] * BIN + 4_500)
        for c in ("chr1", "chr2")
        for bins in ENHANCERS
    ]
    found = epip.label(
        genes=GENES,
        enhancers=source(enhancers),
        tracks={"contacts": contacts},
        **{"labels": "cutoffs", **options},
    )
    by_place = {
        (c, s, e): y for c, s, e, y in found.select("chrom", "start", "end", "label").rows()
    }
    return [by_place[enhancer] for enhancer in enhancers]


EXPECTED = [*ENHANCERS.values(), *[None] * len(ENHANCERS)]
PIXELS = [(0, at * BIN, count) for at, count in COUNTS.items()] + [(6 * BIN, 7 * BIN, 3)]


@pytest.fixture
def rao(write):
    write("rao/chr1/chr1_5kb.KRnorm", [[v] for v in VECTOR])
    write("rao/chr2/chr2_5kb.RAWobserved", PIXELS)
    return write("rao/chr1/chr1_5kb.RAWobserved", PIXELS).parents[1]


def test_the_papers_rule_with_a_masked_bin_and_a_chromosome_without_a_vector(rao):
    assert label(rao) == EXPECTED


def test_normalised_lists_give_the_same(write):
    rows = [(a, b, "NaN" if b == 5 * BIN else count / 2) for a, b, count in PIXELS]
    assert label(write("kr/chr1_5kb.KRobserved", rows).parent) == EXPECTED


def test_cutoffs_can_be_set_for_one_sample(rao):
    assert label(rao, cutoffs={"*": (99, 1), "SAMPLE": (5, 4.5)})[:3] == [1, 1, None]


def _cool(path, counts, weight=None, size=BIN):
    bins = pd.DataFrame(
        [(c, i * size, (i + 1) * size) for c in ("1", "2") for i in range(len(VECTOR))],
        columns=["chrom", "start", "end"],
    )
    pixels = pd.DataFrame(counts, columns=["bin1_id", "bin2_id", "count"])
    cooler.create_cooler(str(path), bins.assign(**(weight or {})), pixels)
    return path


@pytest.mark.parametrize("name", ["KR", "SCALE"])
def test_juicers_vectors_divide_in_a_cooler_file(tmp_path, name):
    vector = np.array(VECTOR * 2, float)
    assert (
        label(
            _cool(
                tmp_path / "m.cool", [(a // BIN, b // BIN, n) for a, b, n in PIXELS], {name: vector}
            )
        )
        == EXPECTED
    )


def test_coolers_weights_are_brought_back_to_counts(tmp_path):
    counts = [(0, 1, 1), (0, 2, 30), (0, 3, 5), (0, 4, 4), (0, 5, 99)]
    weight = np.where(np.isnan(np.array(VECTOR * 2, float)), np.nan, 2.0**-7)
    assert label(_cool(tmp_path / "m.cool", counts, {"weight": weight})) == EXPECTED


def test_another_resolution_needs_cutoffs(tmp_path):
    with pytest.raises(epip.EpipError, match="Give `cutoffs`"):
        label(_cool(tmp_path / "m.cool", [(0, 1, 40)], {"KR": np.ones(16)}, size=25_000))


def test_a_hic_file_without_vectors_is_used_only_if_asked(tmp_path):
    writer = hictkpy.hic.FileWriter(str(tmp_path / "m.hic"), {"1": 8 * BIN, "2": 8 * BIN}, BIN)
    writer.add_pixels(
        pd.DataFrame([(0, 2, 30), (0, 3, 5), (0, 4, 4)], columns=["bin1_id", "bin2_id", "count"])
    )
    writer.finalize()
    with pytest.raises(epip.EpipError, match="no balancing vector"):
        label(tmp_path / "m.hic")
    assert label(tmp_path / "m.hic", normalization="none")[:4] == [1, None, 0, None]


def test_loops_join_anchors_either_way_round_and_say_nothing_of_other_chromosomes():
    loops = [
        (1, 20_000, 25_000, 1, 0, 5_000),
        (1, 0, 1_000, 1, 30_000, 35_000),
        (1, 0, 5_000, 2, 10_000, 15_000),
    ]
    enhancers = [
        ("chr1", 11_000, 11_100),
        ("chr1", 24_999, 25_100),
        ("chr1", 25_000, 25_100),
        ("chr1", 31_000, 31_100),
        ("chr2", 11_000, 11_100),
    ]
    found = epip.label(genes=GENES, enhancers=source(enhancers), tracks={"loops": source(loops)})
    assert found["label"].to_list() == [0, 1, 0, 0, None]


def test_enriched_labels_follow_neither_depth_nor_distance(write):
    random, bins = np.random.default_rng(0), 400
    first, second = np.triu_indices(bins, 1)
    contact = random.lognormal(0, 0.5, len(first)) / (second - first)
    genes = source(
        [("chr1", at * BIN + 2_000, at * BIN + 3_000, f"G{at}", 0, "+") for at in range(0, bins, 3)]
    )
    enhancers = source([("chr1", at * BIN + 3_000, at * BIN + 3_100) for at in range(bins)])

    def labelled(depth):
        rows = zip(first * BIN, second * BIN, contact * depth, strict=True)
        folder = write(f"depth{depth}/chr1_5kb.KRobserved", rows).parent
        return epip.label(
            genes=genes, enhancers=enhancers, tracks={"contacts": folder}, max_distance=500_000
        ).drop_nulls("label")

    shallow, deep = labelled(1), labelled(64)
    assert shallow["label"].equals(deep["label"])
    by_distance = shallow.group_by(pl.col("distance") // 100_000).agg(
        pl.mean("label", "enrichment")
    )
    assert by_distance["label"].is_between(0.09, 0.11).all()
    assert by_distance["enrichment"].is_between(0.99, 1.01).all()
