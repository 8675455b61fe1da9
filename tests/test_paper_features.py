import numpy as np
import pytest
from scipy.stats import spearmanr

import epip
from epip.genome.lift import lift
from epip.io.formats.chain import read_chain
from epip.io.formats.regions import read_regions
from tests.helpers import source

GENE = source([("chr1", 50_000, 60_000, "ENSG01_Abc", 0, "+")])
ENHANCER = source([("chr1", 10_000, 10_100)])
# 10,000-10,030 and 10,050-10,060 align, to the minus strand of a 9 Mb chromosome.
CHAIN = "chain 9 chr1 99999 + 9970 10060 chr7 9000000 - 1000 1075 1\n60 20 5\n10\n\n"


def features(**inputs):
    return epip.features(method="paper", **{"genes": GENE, "enhancers": ENHANCER, **inputs})


def test_signal_is_the_mean_of_overlapping_peaks_and_touching_is_not_overlapping():
    peaks = [
        ("chr1", 9_000, 10_000, 100),
        ("chr1", 9_500, 10_001, 2),
        ("chr1", 10_099, 10_500, 5),
        ("chr1", 50_100, 50_200, 9),
    ]
    found = features(tracks={"CTCF": source(peaks)})
    assert found.select("distance", "CTCF_E", "CTCF_P").rows() == [(38_900, 3.5, 0)]


def test_an_absent_assay_is_missing_not_zero(write):
    peaks = write("p.bed", [("chr1", 1, 2, 3), ("chr1", 5, 6, 4)])
    sheet = write(
        "s.tsv", [("sample", "assay", "path"), ("A", "CTCF", peaks), ("B", "POL2", peaks)]
    )
    assert features(samples=sheet).select("CTCF_E", "POL2_E").rows() == [(0, None), (None, 0)]


@pytest.mark.parametrize("at_promoter", [[3, 0, 9, 9, 1], [0, 0, 0, 0, 0]])
def test_corr_is_spearmans(write, at_promoter):
    at_enhancer = [5, 0, 0, 8, 2]
    for i, (ours, theirs) in enumerate(zip(at_enhancer, at_promoter, strict=True)):
        rows = [
            ("chr1", 10_000, 10_050, ours),
            ("chr1", 49_500, 49_600, theirs),
            ("chr2", 1, 2, 77),
        ]
        folder = write(
            f"panel/{i}.bed", [row for row in rows if row[3]] + [("chr1", 7, 8, 99)]
        ).parent
    expected = spearmanr(at_enhancer, at_promoter)[0] if any(at_promoter) else 0
    assert features(panel=folder)["corr"][0] == pytest.approx(expected)


def test_a_region_lifts_if_enough_of_it_aligns():
    chain, region = read_chain(source(CHAIN)), read_regions(ENHANCER)
    assert lift(region, chain, 0.4).rows() == [(0, "chr7", 9_000_000 - 1_075, 9_000_000 - 1_030)]
    assert lift(region, chain, 0.41).is_empty()


def test_css_sums_the_species_where_the_enhancer_lands_near_the_namesake(write):
    write("a.chain", CHAIN)
    write("lifted.bed", [("chr7", 8_998_925, 8_998_970, "chr1_10000_10100")])
    write("near.bed", [("chr7", 6_990_000, 6_998_925, "abc", "+")])
    write(
        "far.bed",
        [("chr7", 6_990_000, 6_998_924, "ABC", "+"), ("chr7", 8_000_000, 8_000_100, "other", "+")],
    )
    rows = [
        ("mouse", "near.bed", "a.chain", ""),
        ("Frog", "near.bed", "", "lifted.bed"),
        ("zebrafish", "far.bed", "a.chain", ""),
    ]
    sheet = write("synteny.tsv", [("species", "genes", "chain", "lifted"), *rows])
    np.testing.assert_allclose(features(synteny=sheet)["css"], [0.46 + 1.43])
