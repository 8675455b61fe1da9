from itertools import permutations

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import epip
from epip.methods.paper.partitions import draw_rows
from epip.methods.paper.vote import PaperEnsemble, Voter
from epip.trees.forest import Forest
from epip.trees.matrix import FeatureMatrix
from tests.helpers import rows_of

# C has only assays that make one of the paper's fixed partitions; D's make a new one.
SAMPLES = {
    "A": ("resting", ["ATAC", "H3K27ac", "CTCF"]),
    "B": ("stimulated", []),
    "C": ("stimulated", ["ATAC", "H3K27ac"]),
    "D": ("resting", ["ATAC", "CTCF"]),
}


@pytest.fixture(scope="module")
def inputs(sim, tmp_path_factory):
    lines = ["sample\tassay\tpath"]
    for name, (condition, assays) in SAMPLES.items():
        lines += [f"{name}\t{assay}\t{sim}/{condition}.{assay}.narrowPeak" for assay in assays]
        lines.append(f"{name}\tloops\t{sim}/{condition}.loops.bedpe")
    (sheet := tmp_path_factory.mktemp("paper") / "samples.tsv").write_text("\n".join(lines))
    return {
        "genes": sim / "genes.bed",
        "enhancers": sim / "enhancers.bed",
        "samples": sheet,
        "max_distance": 700_000,
        "threads": 1,
    }


@pytest.fixture(scope="module")
def two(inputs):
    return epip.train(method="paper", cells="A,B", seed=5, **inputs)


def test_updating_equals_training_on_all_in_any_order(inputs, two):
    def scores(model):
        return epip.predict(model=model, all_pairs=True, **inputs)

    updated = epip.update(two, cells="C", **inputs)
    assert (
        updated.targets["contact"].members[: len(two.targets["contact"].members)]
        == two.targets["contact"].members
    )
    assert not scores(updated).equals(scores(two))
    for order in list(permutations("ABC"))[::2]:
        assert_frame_equal(
            scores(epip.train(method="paper", cells=order, seed=5, **inputs)),
            scores(updated),
            check_exact=True,
        )


def test_a_new_partition_is_trained_by_the_new_sample_alone(inputs, two):
    name = "distance + DNase + CTCF"
    assert epip.info(epip.update(two, cells="D", **inputs)).filter(partition=name)[
        "samples"
    ].to_list() == ["D"]
    together = epip.train(method="paper", cells="A,B,D", **inputs)
    assert epip.info(together).filter(partition=name)["samples"].to_list() == ["A, D"]


def test_a_sample_cannot_vote_twice(inputs, two):
    with pytest.raises(epip.EpipError, match="learned from A already"):
        epip.update(two, cells="a", **inputs)


def test_each_sample_predicts_through_the_partitions_that_it_supports(inputs, two, caplog):
    caplog.set_level("INFO", "epip")
    links = epip.predict(model=two, cells="B,D", **inputs)
    assert "B: 1 of 4 partitions vote: distance\n" in caplog.text
    assert "D: 2 of 4 partitions vote: distance; distance + DNase\n" in caplog.text
    assert links.columns[-4:] == ["sample", "contact", "contact_call", "gene_type"]
    assert links["distance"].min() >= 2_500


def test_reference_data_that_the_model_needs_is_asked_for(inputs, sim, write):
    for i, name in enumerate(["resting.ATAC", "stimulated.ATAC", "resting.CTCF"]):
        panel = write(f"panel/{i}.narrowPeak", rows_of(sim / f"{name}.narrowPeak")).parent
    model = epip.train(method="paper", cells="B", panel=panel, **inputs)
    with pytest.raises(epip.EpipError, match="Give `panel`"):
        epip.predict(model=model, cells="B", **inputs)
    with pytest.raises(epip.EpipError, match="as they were given then"):
        epip.update(model, cells="A", **inputs)


def test_training_draws_30_percent_of_positives_and_ten_negatives_for_each():
    labels = np.repeat([1, 0], [200, 5_000])
    rows = draw_rows(labels, "A", seed=0)
    assert list(labels[rows]) == [1] * 60 + [0] * 600
    assert len(set(rows)) == 660


def _calls(balanced, unbalanced):
    """Each argument lists, for each partition, its members' constant votes."""
    members = [
        Voter(
            Forest([0], [-1], [0], [-1], [vote], 1),
            (f"f{partition}",),
            (f"s{sample}",),
            "loops",
            balance,
        )
        for balance, partitions in ((1, balanced), (10, unbalanced))
        for partition, votes in enumerate(partitions)
        for sample, vote in enumerate(votes)
    ]
    matrix = FeatureMatrix(("f0", "f1", "f2"), np.zeros((3, 1)))
    return PaperEnsemble(tuple(members)).vote(matrix)[0] > 0.5


def test_two_levels_of_voting_and_the_rule_that_joins_the_balances():
    no, narrow_yes, loud_minority = (
        [[0], [0], [0]],
        [[0.9, 0.2], [0.51], [0]],
        [[1, 1, 1], [0.9, 0], [0.49]],
    )
    assert _calls(narrow_yes, no)
    assert _calls(no, narrow_yes)
    assert not _calls(loud_minority, loud_minority)
    assert not _calls(no, no)
