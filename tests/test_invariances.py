"""A pair's score must not depend on accidents of the input."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import epip
from epip import pairs
from tests.helpers import peak_frame, rows_of, source

ASSAYS = ("ATAC", "H3K27ac", "CTCF")
KEY = ["chrom", "start", "end", "tss"]
SCORES = ["contact", "regulation"]
few = settings(max_examples=6)


@pytest.fixture(scope="module")
def tracks(sim):
    return {assay: peak_frame(sim / f"resting.{assay}.narrowPeak") for assay in ASSAYS}


@pytest.fixture(scope="module")
def predict(sim, tracks):
    usual = {"genes": sim / "genes.bed", "ctcf_motifs": sim / "ctcf_motifs.bed", "tracks": tracks}
    return lambda **changes: epip.predict(
        **{**usual, "all_pairs": True, "max_distance": 300_000, **changes}
    )


@pytest.fixture(scope="module")
def everything(predict):
    return predict()


def assert_scores_as_in(part, whole):
    assert len(part)
    expected = part.select(KEY).join(whole, on=KEY, how="left", maintain_order="left")
    assert_frame_equal(part.select(SCORES), expected.select(SCORES), check_exact=True)


@few
@given(st.tuples(*[st.floats(1e-4, 1e5)] * 3), st.integers(0, 99))
def test_scale_of_signal_and_order_of_rows(predict, tracks, everything, factors, seed):
    changed = {
        assay: tracks[assay]
        .with_columns(pl.col("signal") * factor)
        .sample(fraction=1, shuffle=True, seed=seed)
        for assay, factor in zip(ASSAYS[::-1], factors, strict=True)
    }
    assert_frame_equal(predict(tracks=changed), everything, check_exact=True)


@few
@given(st.integers(1, 40), st.integers(0, 99))
def test_which_enhancers_are_asked_for(predict, everything, count, seed):
    chosen = everything.select("chrom", "start", "end").sample(count, seed=seed)
    assert_scores_as_in(predict(enhancers=chosen), everything)


@few
@given(st.integers(1, 300), st.integers(0, 99))
def test_listed_pairs_keep_their_rows_order_columns_and_scores(predict, everything, count, seed):
    chosen = everything.sample(count, with_replacement=True, seed=seed)
    listed = predict(pairs=chosen.select(*KEY, note=pl.lit("007"), distance=1), all_pairs=False)
    assert_frame_equal(
        listed,
        chosen.with_columns(note=pl.lit("007"), distance_input=1),
        check_exact=True,
    )


def test_peaks_of_one_chromosome(predict, tracks, everything):
    part = predict(tracks={assay: peaks.filter(chrom="chr2") for assay, peaks in tracks.items()})
    assert_frame_equal(part, everything.filter(chrom="chr2"), check_exact=True)


def test_reach_threads_and_size_of_blocks(predict, everything, monkeypatch):
    monkeypatch.setattr(pairs, "BLOCK_PAIRS", 997)
    assert_frame_equal(predict(threads=3), everything, check_exact=True)
    assert_scores_as_in(predict(max_distance=40_000, min_distance=5_000, threads=1), everything)


def test_a_mirrored_genome_has_nearly_the_same_scores(sim, predict, tracks, everything):
    """Not exactly: an anchor right at an end is a barrier to one side only."""
    size = 20_000_000

    def mirror(table):
        return table.with_columns(start=size - pl.col("end"), end=size - pl.col("start"))

    def stranded(name):
        return source(
            [
                (c, size - int(e), size - int(s), n, v, "+-"[d == "+"])
                for c, s, e, n, v, d in rows_of(sim / name)
            ]
        )

    found = predict(
        genes=stranded("genes.bed"),
        ctcf_motifs=stranded("ctcf_motifs.bed"),
        tracks={a: mirror(t) for a, t in tracks.items()},
    )
    joined = mirror(found).join(everything, on=["chrom", "start", "end", "gene"])
    assert len(joined) == len(everything)
    for score in SCORES:
        assert np.corrcoef(joined[score], joined[f"{score}_right"])[0, 1] > 0.99


def test_a_short_gene_list_is_announced_and_its_length_does_not_matter(sim, predict, caplog):
    genes = rows_of(sim / "genes.bed")
    longer, shorter = predict(genes=source(genes[::8])), predict(genes=source(genes[::24]))
    assert "gene list is too short" in caplog.text
    assert_scores_as_in(shorter, longer)


def test_without_an_assay_the_score_follows_distance_alone(sim, predict, caplog):
    found = predict(tracks=None, ctcf_motifs=None, enhancers=sim / "enhancers.bed")
    assert "distance alone" in caplog.text
    apart = ((pl.col("start") + pl.col("end")) // 2 - pl.col("tss")).abs()
    ordered = found.sort(apart)
    assert ordered["regulation"].is_sorted(descending=True)
    assert ordered["regulation"][0] > 10 * ordered["regulation"][-1]


@pytest.mark.parametrize(
    ("assays", "kind"),
    [
        ({"ATAC": "ATAC"}, "accessibility + motifs"),
        ({"H3K27ac": "H3K27ac"}, "H3K27ac"),
        ({"DNase": "ATAC", "RAD21": "CTCF"}, "accessibility + CTCF + motifs"),
        ({"H3K4me1": "H3K27ac"}, "another active mark"),
        ({"CTCF": "CTCF", "H3K27me3": "H3K27ac"}, "CTCF + motifs"),
    ],
)
def test_any_subset_of_assays_works_and_says_what_to_expect(
    sim, predict, tracks, caplog, assays, kind
):
    caplog.set_level("INFO", "epip")
    found = predict(
        tracks={name: tracks[like] for name, like in assays.items()},
        enhancers=sim / "enhancers.bed",
    )
    assert f"with {kind}, held-out precision" in caplog.text
    assert 0 < found["regulation_call"].mean() < 0.5
    assert found["regulation"].is_between(0, 1).all()


def test_pairs_are_those_of_the_definition(sim, predict):
    enhancers = [(c, int(s), int(e)) for c, s, e in rows_of(sim / "enhancers.bed")[:60]]
    genes = [
        (c, n, (int(s) - 1000, int(s) + 100) if d == "+" else (int(e) - 100, int(e) + 1000))
        for c, s, e, n, _, d in rows_of(sim / "genes.bed")
    ]
    enhancers += [
        ("chr1", genes[0][2][1] - 1, genes[0][2][1] + 9),
        ("chr1", genes[0][2][1], genes[0][2][1] + 9),
    ]
    expected = set()
    for chrom, start, end in enhancers:
        gaps = {name: max(low - end, start - high) for c, name, (low, high) in genes if c == chrom}
        others = "promoter" if min(gaps.values()) < 0 else "distal"
        expected |= {
            (start, name, max(gap, 0), "self-promoter" if gap < 0 else others)
            for name, gap in gaps.items()
            if gap <= 300_000
        }
    assert (
        set(
            predict(enhancers=source(enhancers)).select("start", "gene", "distance", "class").rows()
        )
        == expected
    )


def test_a_chromosome_that_one_file_leaves_out_is_scored_without_that_assay(
    predict, tracks, everything, caplog
):
    found = predict(
        tracks={**tracks, "H3K27ac": tracks["H3K27ac"].filter(pl.col("chrom") != "chr3")}
    )
    without = predict(tracks={assay: tracks[assay] for assay in ("ATAC", "CTCF")})
    assert "no H3K27ac peak on chr3" in caplog.text
    assert_frame_equal(found.filter(chrom="chr3"), without.filter(chrom="chr3"), check_exact=True)
    assert_frame_equal(
        found.filter(chrom="chr1"), everything.filter(chrom="chr1"), check_exact=True
    )


@pytest.mark.parametrize("slip", [-1, 1])
def test_a_tss_that_is_one_base_off_keeps_its_gene_and_its_score(predict, everything, slip):
    listed = everything.select("chrom", "start", "end", pl.col("tss") + slip)
    assert_frame_equal(
        predict(pairs=listed), everything.with_columns(listed["tss"]), check_exact=True
    )


def test_a_listed_pair_finds_its_gene_by_name_or_within_1_kb(predict, everything):
    link = everything.head(1)

    def gene_id(offset, **named):
        return predict(pairs=link.select(*KEY[:3], pl.col("tss") + offset, **named))["gene_id"][0]

    assert (
        gene_id(900) == gene_id(3_000, gene=pl.col("gene").str.to_lowercase()) == link["gene_id"][0]
    )
    assert gene_id(3_000) is None


def test_a_region_is_scored_at_its_site_wherever_its_edges_are(predict, tracks, everything):
    peaks = tracks["ATAC"].sort("chrom", "start")
    alone = peaks.filter((pl.col("start").shift(-1) - pl.col("end")).abs() > 3_000)
    lopsided = alone.select("chrom", "start", pl.col("end") + 2_500)
    found = predict(enhancers=lopsided, max_distance=100_000)
    assert_scores_as_in(found.with_columns(pl.col("end") - 2_500), everything)


def test_a_peak_is_scored_at_its_summit(sim, predict):
    rows = rows_of(sim / "resting.ATAC.narrowPeak")
    shifted = [(c, int(s) - 190, int(e) - 190, *rest, int(at) + 190) for c, s, e, *rest, at in rows]
    usual, moved = (
        predict(tracks={"ATAC": source(table)}, max_distance=50_000) for table in (rows, shifted)
    )
    found = moved.with_columns(pl.col("start", "end") + 190).join(usual, on=KEY)
    assert len(found) > 0.95 * len(usual)
    assert (found["regulation"] == found["regulation_right"]).mean() > 0.99


def test_cutting_chromosomes_into_scaffolds_adds_few_calls(sim, predict, tracks):
    def cut(table):
        number = pl.col("start") // 500_000
        return table.with_columns(
            pl.col("start", "end") - number * 500_000, chrom=pl.format("{}_{}", "chrom", number)
        )

    genes = pl.read_csv(sim / "genes.bed", separator="\t", has_header=False)
    genes.columns = ["chrom", "start", "end", "name", "score", "strand"]
    whole, scaffolds = (
        predict(genes=place(genes), tracks={"ATAC": place(tracks["ATAC"])}, ctcf_motifs=None)
        .filter("regulation_call", pl.col("start") // 500_000 == pl.col("tss") // 500_000)
        .height
        for place in (lambda table: table, cut)
    )
    assert 0.8 * whole < scaffolds < 1.1 * whole


def test_a_file_of_one_locus_adds_few_calls(predict, tracks):
    peaks, whole = tracks["ATAC"], predict(tracks={"ATAC": tracks["ATAC"]})
    before = after = 0
    for start in range(1_000_000, 11_000_000, 1_000_000):
        inside = (pl.col("chrom") == "chr1") & pl.col("start").is_between(start, start + 600_000)
        before += whole.filter(inside)["regulation_call"].sum()
        after += predict(tracks={"ATAC": peaks.filter(inside)})["regulation_call"].sum()
    assert after == pytest.approx(before, rel=0.25)
