import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn import metrics

import epip
from epip.evaluation import contenders
from epip.evaluation.metrics import Outcomes, figures, spearman
from epip.evaluation.rivals import _signal_per_base
from epip.intervals.overlaps import Intervals
from tests.helpers import source

verdicts = st.lists(
    st.tuples(st.integers(0, 1), st.integers(0, 6), st.floats(0.1, 9), st.integers(0, 3)),
    max_size=40,
)


@given(verdicts)
def test_figures_equal_scikit_learns_with_ties_and_weights(drawn):
    label, score, weight, group = map(
        np.array, zip(*drawn, (1, 5, 1.0, 0), (0, 2, 1.0, 3), strict=True)
    )
    call, weighted = score > 3, {"sample_weight": weight}
    expected = {
        "auroc": metrics.roc_auc_score(label, score, **weighted),
        "ap": metrics.average_precision_score(label, score, **weighted),
        "f1": metrics.f1_score(label, call, **weighted),
        "precision": metrics.precision_score(label, call, **weighted),
        "recall": metrics.recall_score(label, call, **weighted),
        "specificity": metrics.recall_score(label, call, pos_label=0, **weighted),
    }
    found = figures(Outcomes(label, score, call, weight, group))
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_intervals_come_from_differences_between_chromosomes():
    label, group = np.tile([1, 0, 0, 1], 6), np.repeat(np.arange(6), 4)
    alike = figures(Outcomes(label, np.tile([4, 3, 1, 2], 6), label > 0, np.ones(24), group))
    unlike = figures(
        Outcomes(label, np.where(group < 3, label, -label), label > 0, np.ones(24), group)
    )
    assert alike["auroc_low"] == pytest.approx(alike["auroc_high"])
    assert unlike["auroc_low"] < unlike["auroc"] < unlike["auroc_high"]


def test_spearman_with_ties():
    first, second = np.array([1, 1, 2, 5, 3, 3.0]), np.array([0, 2, 2, 9, 4, 1.0])
    assert spearman(first, second) == pytest.approx(spearmanr(first, second)[0])


def test_signal_per_base_adds_nested_peaks():
    peaks = pl.DataFrame({"start": [0, 10, 50], "end": [40, 20, 60], "signal": [1.0, 4.0, 2.0]})
    assert list(
        _signal_per_base(peaks, Intervals(np.array([15, 70, 5]), np.array([55, 80, 5])))
    ) == [(25 + 20 + 10) / 40, 0, 0]


@pytest.fixture(scope="module")
def inputs(both, sim):
    return {**both, "enhancers": sim / "enhancers.bed", "max_distance": 500_000, "threads": 1}


@pytest.fixture
def trials(monkeypatch):
    """The training and test lessons of every fit."""
    seen, verdicts = [], contenders.Trained.verdicts

    def spy(self, train, test, seed):
        seen.append((train, test))
        return verdicts(self, train, test, seed)

    monkeypatch.setattr(contenders.Trained, "verdicts", spy)
    return seen


def test_by_default_chromosomes_and_samples_are_held_out_beside_the_baselines(
    inputs, trials, tmp_path
):
    table = epip.evaluate(curves=tmp_path / "curves.svg", **inputs)
    assert len(trials) == 6
    for train, test in trials:
        assert {x.name for x in train}.isdisjoint(x.name for x in test)
        assert set(train[0].pairs["chrom"]).isdisjoint(test[0].pairs["chrom"])
    overall = table.filter(test="all pairs", sample="resting")
    assert overall["method"].to_list() == ["boosted", "distance", "nearest gene", "ABC from peaks"]
    assert overall["pairs"][0] == len(epip.label(cells="resting", **inputs))
    assert overall["ap_low"][0] <= overall["ap"][0] <= overall["ap_high"][0]
    assert "100-500 kb" in table["test"]
    assert f"boosted (AP {overall['ap'][0]:.3f})" in (tmp_path / "curves.svg").read_text()


def test_the_papers_split_tests_only_pairs_left_out(inputs, trials):
    table = epip.evaluate(methods="paper", split="paper", cells="resting", **inputs)
    assert len(trials) == 5
    for (train,), (test,) in trials:
        assert train.pairs.join(test.pairs, on=["chrom", "start", "gene"]).is_empty()
        assert train.labels.sum() == round(0.3 * (train.labels.sum() + test.labels.sum()))
    sizes = {
        test: pairs / positives
        for test, pairs, positives in table.select("test", "pairs", "positives").rows()
    }
    assert (sizes["balanced"], sizes["1:10"]) == pytest.approx((2, 11), rel=0.02)


def test_rivals_orders_trees_external_and_specific_tests(inputs, sim):
    external = {"resting": sim / "stimulated.loops.bedpe"}
    table = epip.evaluate(
        methods="paper,targetfinder,ripple",
        trees=[1],
        orders=1,
        split="samples",
        specific=True,
        external=external,
        **inputs,
    ).filter(sample="resting")
    names = [
        "paper",
        "TargetFinder (reimplemented)",
        "RIPPLE (reimplemented)",
        "paper, 1 trees",
        "paper, order 1",
    ]
    assert table.filter(test="external")["method"].to_list()[:5] == names
    own, other = (
        epip.label(method="paper", cells=name, **inputs).filter(label=1)
        for name in ("resting", "stimulated")
    )
    specific = own.join(other, on=["chrom", "start", "gene"], how="anti")
    assert set(table.filter(test="condition-specific")["positives"]) == {len(specific)}


def test_labelled_pairs_alone_test_the_shipped_model(atac, links):
    table = links.select("chrom", "start", "end", "tss", label=pl.col("distance") < 3_000)
    found = epip.evaluate(pairs=table, **atac).filter(test="all pairs", method="regulation")
    assert found["ap"][0] == pytest.approx(
        metrics.average_precision_score(table["label"], links["regulation"])
    )


def test_one_chromosome_cannot_be_held_out(atac):
    tracks = {
        **atac["tracks"],
        "loops": source([("chr1", 95_000, 105_000, "chr1", 106_000, 900_000)]),
    }
    with pytest.raises(epip.EpipError, match="All positives are on one chromosome"):
        epip.evaluate(genes=atac["genes"], tracks=tracks)
