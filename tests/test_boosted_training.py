import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epip
from epip.labels.thinning import Quota, thin
from epip.methods.boosted.calibration import calibrate
from epip.methods.file import model_bytes
from tests.helpers import source


@pytest.fixture(scope="module")
def inputs(both):
    return {**both, "max_distance": 400_000}


@pytest.fixture(scope="module")
def model(inputs):
    return epip.train(cells="resting", **inputs)


def test_a_trained_model_beats_distance_on_another_sample(model, inputs):
    table = epip.evaluate(model=model, cells="stimulated", **inputs).filter(test="all pairs")
    ap = dict(table.select("method", "ap").rows())
    assert ap["contact"] > 3 * ap["distance"]


def test_it_scores_any_subset_and_hides_assays_that_it_never_saw(model, atac, sim):
    alone = epip.predict(model=model, all_pairs=True, **atac)
    more = {**atac["tracks"], "H3K4me3": sim / "resting.H3K27ac.narrowPeak"}
    assert alone.columns[-3:] == ["contact", "contact_call", "gene_type"]
    assert_frame_equal(epip.predict(model=model, all_pairs=True, **{**atac, "tracks": more}), alone)


def test_the_same_seed_gives_the_same_bytes_on_any_number_of_threads(atac, sim):
    inputs = {
        **atac,
        "tracks": {**atac["tracks"], "loops": sim / "resting.loops.bedpe"},
        "max_distance": 100_000,
    }
    assert model_bytes(epip.train(threads=1, **inputs)) == model_bytes(
        epip.train(threads=3, **inputs)
    )


def test_updating_the_shipped_model_with_crispr_results(atac, sim, tmp_path):
    near = epip.predict(all_pairs=True, max_distance=60_000, **atac)
    # A world in which only enhancers 20 to 40 kb away regulate.
    truth = near.select(
        "chrom", "start", "end", "tss", label=pl.col("distance").is_between(20_000, 40_000)
    )
    path = tmp_path / "mine.epip"
    epip.save_model(epip.load_model(), path)
    epip.update(path, pairs=truth, output=path, **atac)
    after = epip.predict(model=path, all_pairs=True, max_distance=60_000, **atac)

    def lift(links):
        return links.filter(truth["label"])["regulation"].mean() / links["regulation"].mean()

    assert lift(after) > 1.15 * lift(near)
    assert after["contact"].equals(near["contact"])
    other_kind = {**atac, "tracks": {"H3K27ac": sim / "resting.H3K27ac.narrowPeak"}}
    assert_frame_equal(epip.predict(model=path, **other_kind), epip.predict(**other_kind))
    assert [record["command"] for record in epip.load_model(path).history] == [
        "make model",
        "update",
    ]


def test_an_update_builds_on_the_earlier_forest_even_with_more_assays(atac, sim, caplog):
    tracks = {**atac["tracks"], "loops": sim / "resting.loops.bedpe"}
    inputs = {"genes": atac["genes"], "max_distance": 150_000, "cells": "same"}
    earlier = epip.train(tracks=tracks, **inputs)
    updated = epip.update(
        earlier, tracks={**tracks, "H3K27ac": sim / "resting.H3K27ac.narrowPeak"}, **inputs
    )
    ensemble = updated.targets["contact"]
    assert all(ensemble.serving(kind)[0] is ensemble.members[0] for kind in ensemble.calibrations)
    assert "trained without H3K27ac" in caplog.text
    assert "learned from same before" in caplog.text


def test_an_assay_of_one_sample_is_calibrated_by_forests_that_saw_it(sim):
    rows = [
        ("a", "CTCF", "resting.CTCF.narrowPeak"),
        ("a", "loops", "resting.loops.bedpe"),
        ("b", "loops", "stimulated.loops.bedpe"),
    ]
    sheet = source(
        [("sample", "assay", "path"), *((name, role, sim / file) for name, role, file in rows)]
    )
    model = epip.train(
        genes=sim / "genes.bed",
        enhancers=sim / "enhancers.bed",
        samples=sheet,
        max_distance=500_000,
    )
    figures = epip.info(model).filter(input="CTCF").row(0, named=True)
    assert figures["measured_on"].endswith("a, b, chromosomes held out")
    assert figures["average_precision"] > 5 * figures["distance_average_precision"]


def calibrated(log_odds, labels, support=1.0):
    held_out = pl.DataFrame({"log_odds": log_odds, "label": labels, "distance": log_odds})
    folds = pl.int_range(pl.len()) * 3 // pl.len()
    return calibrate(held_out.with_columns(weight=1.0, support=support, fold=folds), "")


def test_precision_is_measured_apart_from_the_choice_of_threshold():
    """Each fold's positives score in a range of their own, so no threshold carries over."""
    labels = np.tile([1, 0], 150)
    log_odds = np.repeat([0.0, 2, 4], 100) + labels
    found = calibrated(log_odds, labels)
    called = found.probability(log_odds) >= found.threshold
    assert found.precision < labels[called].mean() - 0.05


def test_calls_that_are_right_under_one_time_in_twenty_are_not_made():
    random = np.random.default_rng(0)
    log_odds = random.normal(size=60_000)
    labels = (random.random(len(log_odds)) < 0.005 * np.exp(0.5 * log_odds)).astype(int)
    found = calibrated(log_odds, labels)
    assert found.slope > 0.3
    assert (found.precision < 0.05, found.threshold) == (True, 1)


def test_a_score_that_is_no_better_than_chance_calls_nothing():
    labels = np.tile([1, 0, 0, 0], 50)
    log_odds = np.random.default_rng(0).normal(size=200) - labels
    found = calibrated(log_odds, labels)
    assert found.probability(log_odds) == pytest.approx(np.full(200, 0.25))
    assert found.threshold == 1


def test_training_on_a_matrix_of_one_chromosome(atac, write):
    first, second = np.triu_indices(480, 1)
    near = second - first < 14
    first, second = first[near], second[near]
    contact = np.random.default_rng(0).lognormal(0, 0.3, len(first)) / (second - first)
    folder = write(
        "m/chr1_25kb.KRobserved", zip(first * 25_000, second * 25_000, contact, strict=True)
    ).parent
    model = epip.train(
        **{**atac, "tracks": {**atac["tracks"], "contacts": folder}}, max_distance=200_000
    )
    assert set(epip.info(model)["measured_on"]) == {
        "enriched labels of sample, stretches of one chromosome held out"
    }


def test_too_few_positives_are_refused(atac):
    pairs = [
        ("chrom", "start", "end", "tss", "label"),
        ("chr1", 1, 2, 500, 1),
        ("chr1", 1, 2, 900, 0),
    ]
    with pytest.raises(epip.EpipError, match="Only 1 positive"):
        epip.train(pairs=source(pairs), **atac)


def test_calibration_recovers_the_true_probabilities():
    random = np.random.default_rng(0)
    log_odds = random.normal(size=40_000)
    labels = (random.random(len(log_odds)) < 1 / (1 + np.exp(2 - 3 * log_odds))).astype(int)
    found = calibrated(log_odds, labels)
    assert (found.slope, found.intercept) == pytest.approx((3, -2), abs=0.1)
    called = found.probability(log_odds) >= found.threshold
    # They are measured at each fold's own threshold, which here is nearly the same.
    assert (found.precision, found.recall) == pytest.approx(
        (labels[called].mean(), called[labels == 1].mean()), abs=0.02
    )


def test_thinning_keeps_to_its_quota_and_its_weights_undo_it():
    random = np.random.default_rng(0)
    pairs = pl.DataFrame(
        {
            "distance": random.integers(0, 2_000_000, 200_000),
            "label": (random.random(200_000) < 0.02).astype(np.int8),
            "weight": 1.0,
        }
    )
    kept = thin(pairs.iter_slices(7_000), Quota(1_000, 10_000, favour_near=True), 0, "A")
    assert kept["label"].value_counts().sort("label")["count"].to_list() == [10_000, 1_000]
    for part in (
        pl.col("label") == 1,
        pl.col("distance") < 200_000,
        pl.col("distance") > 1_000_000,
    ):
        assert kept.filter(part)["weight"].sum() == pytest.approx(len(pairs.filter(part)), rel=0.08)
