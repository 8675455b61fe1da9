"""Hopeless pairs are passed over, and nothing else changes."""

from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epip
from benchmarks.speed.gate import gate_losses
from epip.methods.boosted.calibration import NO_CALLS
from epip.methods.boosted.ensemble import Term
from epip.methods.boosted.features.sample_tracks import NEWEST_FEATURE_SET
from epip.methods.boosted.gating import Ground, with_gates
from epip.samples.elements import own_enhancers
from epip.trees.forest import Forest
from tests.helpers import peak_frame


def called(links):
    return links.filter(pl.any_horizontal(pl.selectors.ends_with("_call")))


@pytest.fixture(scope="module")
def labelled(atac, sim):
    return {**atac, "tracks": {**atac["tracks"], "loops": sim / "resting.loops.bedpe"}}


@pytest.fixture(scope="module")
def own(both):
    return epip.train(cells="resting", max_distance=300_000, **both)


@pytest.mark.parametrize("filters", [True, False])
def test_the_default_output_is_the_called_part_of_all(both, filters):
    inputs = {**both, "cells": "stimulated", "activity_filter": filters}
    every, model = called(epip.predict(all_pairs=True, **inputs)), epip.load_model()
    ungated = {name: replace(target, gates=()) for name, target in model.targets.items()}
    found = epip.predict(model=replace(model, targets=ungated), **inputs)
    assert_frame_equal(found, every, check_exact=True)
    gated = epip.predict(**inputs)
    kept = every.join(gated, on=["chrom", "start", "gene"], how="semi", maintain_order="left")
    assert_frame_equal(gated, kept, check_exact=True)
    assert len(gated) >= 0.999 * len(every)


def test_a_users_model_gets_gates_that_are_stored_and_lose_no_call(own, both, tmp_path):
    epip.save_model(own, tmp_path / "own.epip")
    other = epip.Dataset(cells="stimulated", **both)
    found = gate_losses(other, epip.load_model(tmp_path / "own.epip"))
    assert found["contact"] > 100
    assert found["scored"] < 0.3 * found["pairs"]
    assert found["lost"] <= 0.001 * found["calls"]


def test_a_kind_that_makes_no_calls_takes_no_pairs_from_the_gates_of_the_others(atac):
    dataset = epip.Dataset(**atac)
    sample = dataset.load(dataset.samples[0], quiet=True)
    grounds = [Ground(sample, own_enhancers(sample), NEWEST_FEATURE_SET)]
    shipped = epip.load_model().targets["regulation"]
    mute = replace(shipped.calibrations["no assay"], threshold=NO_CALLS)
    ensemble = replace(shipped, gates=(), calibrations={**shipped.calibrations, "no assay": mute})
    alone, beside = (
        [
            gate.margins
            for gate in with_gates(ensemble, grounds, kinds, 18, 0, dataset.workers).gates
        ]
        for kinds in (["accessibility"], ["accessibility", "no assay"])
    )
    assert len(alone) == 2
    assert beside == alone


def test_an_update_fits_the_gates_again(atac):
    """With half of all pairs positive, the threshold falls to where the old gates let none by."""
    pairs = epip.predict(all_pairs=True, **atac).sample(4_000, seed=0)
    truth = pairs.select(
        "chrom", "start", "end", "tss", label=pl.col("regulation") > pl.median("regulation")
    )
    updated = epip.update("shipped", pairs=truth, **atac)
    found = gate_losses(epip.Dataset(**atac), updated.only("regulation"))
    assert found["lost"] <= 0.001 * found["calls"]
    shipped = epip.load_model().targets["regulation"]
    stale = replace(updated.targets["regulation"], gates=shipped.gates)
    with_old = gate_losses(epip.Dataset(**atac), replace(updated, targets={"regulation": stale}))
    assert with_old["lost"] > 0.5 * with_old["calls"]


def test_a_far_pair_that_only_the_samples_own_loop_lifts_gets_through(labelled):
    model = epip.load_model().only("regulation")
    ensemble = model.targets["regulation"]
    stump = Forest([0], [0, -1, -1], [0.5, 0, 0], [1, -1, -1], [0, 0, 9], 1)
    strong = Term(stump, ("in_own_loop",), (), "", tuple(ensemble.calibrations))
    model = replace(model, targets={"regulation": ensemble.with_members([strong])})
    found = epip.predict(model=model, **labelled)
    assert len(found) > len(epip.predict(score="regulation", **labelled)) + 50
    assert_frame_equal(found, called(epip.predict(model=model, all_pairs=True, **labelled)))


@pytest.mark.parametrize(("score", "other"), [("regulation", "contact"), ("contact", "regulation")])
def test_one_score_alone(run, atac, links, atac_options, score, other):
    expected = links.filter(f"{score}_call").drop(other, f"{other}_call")
    assert_frame_equal(epip.predict(score=score, **atac), expected, check_exact=True)
    assert other not in run("predict", *atac_options, "--score", score, "-d", 1).out.split()


def test_a_score_that_the_model_lacks(own, atac):
    with pytest.raises(epip.EpipError, match="Unknown score 'regulation'"):
        epip.predict(model=own, score="regulation", **atac)


def test_a_model_of_few_peaks_gets_no_gate(labelled):
    peaks = peak_frame(labelled["tracks"]["ATAC"]).filter(chrom="chr1").head(600)
    few = {**labelled, "tracks": {**labelled["tracks"], "ATAC": peaks}, "max_distance": 100_000}
    truth = epip.predict(all_pairs=True, **few).select(
        "chrom", "start", "end", "tss", label=pl.col("distance") < 20_000
    )
    targets = epip.train(genes=few["genes"], tracks={"ATAC": peaks}, pairs=truth).targets
    assert targets["regulation"].gates == ()
