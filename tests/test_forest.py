import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epip.trees import adaboost, boosting
from epip.trees.forest import Forest, Tree


@pytest.fixture(scope="module")
def noisy():
    random = np.random.default_rng(0)
    rows = random.normal(size=(5_000, 6)).astype(np.float32)
    labels = (rows[:, 0] + rows[:, 1] * rows[:, 2] + 2 * random.normal(size=len(rows)) > 0).astype(
        int
    )
    return rows[:3_000], labels[:3_000], rows[3_000:]


def problem(rows, labels):
    return boosting.Problem(
        rows, labels, np.ones(len(rows)), np.zeros(len(rows)), [1, 0, 0, 0, 0, 0]
    )


def test_votes_equal_scikit_learns_with_all_200_trees(noisy):
    rows, labels, unseen = noisy
    classifier = adaboost.fit_classifier(rows, labels, seed=1)
    forest = adaboost.forest_of_adaboost(classifier)
    assert len(forest) == 200
    votes = forest.predict(unseen.T)
    # scikit-learn scales the weighted vote from -2 to 2.
    np.testing.assert_allclose(4 * votes - 2, classifier.decision_function(unseen), atol=1e-12)
    assert np.array_equal(votes > 0.5, classifier.predict(unseen))


def test_a_member_that_stops_after_one_tree_votes_0_or_1():
    rows = np.arange(20, dtype=np.float32)[:, None]
    forest = adaboost.fit_adaboost(rows, (rows[:, 0] > 9).astype(int), seed=0)
    assert len(forest) == 1
    assert list(forest.predict(np.array([[3.0, 15.0]]))) == [0, 1]


def test_examples_that_nothing_separates_still_train():
    forest = adaboost.fit_adaboost(np.zeros((4, 1), np.float32), np.array([0, 1, 0, 1]), seed=0)
    assert list(forest.predict(np.zeros((1, 1)))) == [0]


@pytest.mark.parametrize(
    "settings", [boosting.MANY_POSITIVES, boosting.FEW_POSITIVES, boosting.Boosting(5, 400, 0.3, 2)]
)
def test_scores_equal_lightgbms_with_missing_values(noisy, settings):
    rows, labels, unseen = (array.copy() for array in noisy)
    rows[::7, 0] = unseen[::5, 0] = unseen[::3, 1] = np.nan
    booster, intercept = boosting.fit_booster(problem(rows, labels), settings, seed=0)
    expected = (
        booster.predict(np.nan_to_num(unseen, nan=boosting.MISSING), raw_score=True) + intercept
    )
    np.testing.assert_allclose(
        boosting.forest_of_booster(booster, intercept).predict(unseen.T), expected, atol=1e-12
    )


@pytest.fixture(scope="module", params=["adaboost", "boosted"])
def forest(request, noisy):
    rows, labels, _ = noisy
    if request.param == "adaboost":
        return adaboost.fit_adaboost(rows, labels, seed=0, trees=8)
    return boosting.fit_forest(problem(rows, labels), boosting.CORRECTION, seed=0)


def test_every_learner_keeps_the_contract(forest, noisy):
    values = noisy[2].T
    output = forest.predict(values)
    assert np.corrcoef(output, values[0])[0, 1] > 0.3
    assert np.array_equal(forest.predict(values, threads=3), output)
    assert np.array_equal(forest.predict(values[:, 300:557]), output[300:557])
    assert np.array_equal(forest.predict(values[::-1], rows=range(5, -1, -1)), output)
    assert len(forest.predict(values[:, :0])) == 0
    np.testing.assert_allclose(
        forest.baseline + forest.contributions(values).sum(axis=0), output, atol=1e-12
    )
    with pytest.raises(ValueError, match="expected 6 features"):
        forest.predict(values[:5])


def test_a_monotone_forest_never_falls_as_its_feature_rises(noisy):
    rows, labels, unseen = noisy
    forest = boosting.fit_forest(problem(rows, labels), boosting.FEW_POSITIVES, seed=0)
    assert np.all(forest.predict((unseen + np.eye(6)[0] / 3).T) >= forest.predict(unseen.T) - 1e-12)


@given(st.floats(-1e6, 1e6))
def test_single_precision_thresholds_split_as_the_exact_ones(threshold):
    stump = Tree(
        *map(np.array, ([0, 0, 0], [threshold, 0, 0], [1, -1, -1], [2, -1, -1], [0.0, 0.0, 1.0]))
    )
    near = np.float32(threshold)
    values = np.array(
        [np.nextafter(near, np.float32(-np.inf)), near, np.nextafter(near, np.float32(np.inf))]
    )
    assert list(Forest.of([stump], 1).predict(values[None])) == [
        float(value) > threshold for value in values
    ]
