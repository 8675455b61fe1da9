"""Silent genes, closed sites, and what a sample's own RNA, loops and contact map add."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import average_precision_score

import epip
from tests.helpers import peak_frame, source

KEY = ["chrom", "start", "end", "tss"]


@pytest.fixture(scope="module")
def predict(atac):
    def predict(tracks=(), **options):
        inputs = {**atac, "tracks": atac["tracks"] | dict(tracks), "all_pairs": True}
        return epip.predict(
            **inputs, **options if "pairs" in options else {"max_distance": 300_000, **options}
        )

    return predict


@pytest.fixture(scope="module")
def usual(predict):
    return predict()


def test_genes_without_an_open_promoter_lose_their_links(predict, usual):
    has_peak = pl.col("gene").is_in(
        usual.filter(pl.col("class") == "self-promoter")["gene"].implode()
    )
    active, silent = usual.filter(has_peak), usual.filter(~has_peak)
    assert active["expressed"].median() > 0.5 > silent["expressed"].median()
    unfiltered = predict(activity_filter=False)
    assert unfiltered["expressed"].equals(usual["expressed"])
    assert (
        silent["regulation_call"].sum()
        < 0.2 * unfiltered.filter(~has_peak)["regulation_call"].sum()
    )


def test_an_expression_table_replaces_the_estimate_for_the_genes_that_it_lists(predict, usual):
    linked = usual.filter("regulation_call")["gene"][0]
    doubted = usual.filter(pl.col("expressed") < 0.2).sort("regulation")["gene"][-1]
    found = predict({"expression": source([(linked, 0), (doubted, 50)])}, pairs=usual.select(KEY))
    assert set(found.filter(gene=linked)["expressed"]) == {0}
    assert found.filter(gene=linked)["regulation"].max() < 0.05
    assert not found.filter(gene=linked)["regulation_call"].any()
    assert (
        found.filter(gene=doubted)["regulation"] > usual.filter(gene=doubted)["regulation"]
    ).all()
    others = ~pl.col("gene").is_in([linked, doubted])
    assert_frame_equal(found.filter(others), usual.filter(others))


def test_a_closed_site_beside_an_active_gene_is_not_linked(predict, usual, atac):
    starts = usual.filter(pl.col("class") == "self-promoter").select(
        "chrom", start=pl.col("tss") + 4_000
    )
    peaks = peak_frame(atac["tracks"]["ATAC"])
    near = starts.join(peaks, on="chrom").filter(
        (pl.col("start") - pl.col("start_right")).abs() < 3_000
    )
    closed = starts.join(near, on=["chrom", "start"], how="anti").with_columns(
        end=pl.col("start") + 200
    )
    assert len(closed) > 50
    assert predict(enhancers=closed, activity_filter=False)["regulation_call"].any()
    assert not predict(enhancers=closed).select(pl.any_horizontal("^.*_call$")).to_series().any()


def test_background_values_in_a_table_of_clusters_count_as_zero(sim):
    first, second = (
        peak_frame(sim / f"{name}.ATAC.narrowPeak") for name in ("resting", "stimulated")
    )
    table = first.rename({"signal": "A"}).join(
        second.rename({"signal": "B"}), on=KEY[:3], how="full", coalesce=True
    )
    noise = pl.Series(np.random.default_rng(0).uniform(0.01, 1, len(table)))
    inputs = {"genes": sim / "genes.bed", "max_distance": 100_000}
    noisy = epip.predict(samples=table.with_columns(pl.col("A", "B").fill_null(noise)), **inputs)
    clean = epip.predict(samples=table.fill_null(0), **inputs)
    for name in "AB":
        closed = table.filter(pl.col(name).is_null())
        assert len(closed) > 100
        assert noisy.filter(sample=name).join(closed, on=KEY[:3]).is_empty()
    assert len(clean.join(noisy, on=["sample", *KEY])) > 0.95 * len(clean)


def test_a_samples_own_loops_raise_the_pairs_that_they_join(predict, usual, sim):
    tracks = {"loops": sim / "resting.loops.bedpe"}
    found = predict(tracks)
    joined = (
        epip.label(genes=sim / "genes.bed", pairs=usual.select(KEY), tracks=tracks)["label"] == 1
    )
    joined &= usual["distance"] > 25_000
    assert joined.sum() > 50
    assert (found["regulation"] > usual["regulation"]).filter(joined).all()
    assert (found["regulation"] == usual["regulation"]).mean() > 0.9
    assert found["contact"].equals(usual["contact"])


def test_a_contact_map_moves_a_pair_by_its_enrichment(predict, usual, write):
    first, second = np.triu_indices(480, 1)
    first, second = (bins[second - first < 20] for bins in (first, second))
    is_rich = (first + second) % 3 == 0
    rows = zip(
        first * 25_000, second * 25_000, np.where(is_rich, 40, 10) / (second - first), strict=True
    )
    found = predict({"contacts": write("m/chr1_25kb.RAWobserved", rows).parent})
    bins = ((pl.col("start") + pl.col("end")) // 2 // 25_000, pl.col("tss") // 25_000)
    changes = found.select(
        "chrom", rich=(bins[0] + bins[1]) % 3 == 0, apart=bins[0] != bins[1]
    ).with_columns(change=(found["regulation"] - usual["regulation"]).sign())
    by_pixel = changes.filter("apart", chrom="chr1").group_by("rich").agg(pl.mean("change"))
    assert dict(by_pixel.rows()) == pytest.approx({True: 1, False: -1}, abs=0.03)
    assert set(changes.filter(chrom="chr2")["change"]) == {0}


def test_loops_that_are_labels_are_never_evidence(atac, sim, usual):
    tracks = {**atac["tracks"], "loops": sim / "resting.loops.bedpe"}
    inputs = {"genes": atac["genes"], "max_distance": 300_000}
    table = epip.evaluate(model="shipped", tracks=tracks, **inputs).filter(
        test="all pairs", method="regulation"
    )
    labels = epip.label(tracks=tracks, **inputs)["label"]
    assert table["ap"][0] == pytest.approx(average_precision_score(labels, usual["regulation"]))
