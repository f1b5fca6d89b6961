"""The tree kernel, and the methods on it, against scikit-learn's trees."""

import numpy as np
import pytest
from scipy import stats
from sklearn import ensemble
from sklearn.tree import DecisionTreeRegressor

from raysel import selectors as S
from raysel.kernels.binned_forest import grow_forest, shuffle_each
from raysel.kernels.trees import grow_tree
from raysel.selectors.methods.forests.forest import sorting
from raysel.selectors.methods.forests.random_forest import RandomForest, binned_columns
from tests.tables import planted, training_set, with_outcome, with_target


@pytest.mark.parametrize("width", [1, 3])
def test_a_tree_is_scikit_learns(width):
    random = np.random.default_rng(width)
    X = random.normal(size=(300, 6)).round(1).astype(np.float32)
    targets, weights = X[:, :width] + random.normal(size=(300, width)), random.poisson(1, 300) * 1.0
    values, gains, fitted = X.T.copy(), np.zeros(6), np.empty(targets.shape)
    grow_tree(values, sorting(values), targets, weights, np.arange(6), 6, 3, 0, gains, fitted)
    oracle = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, targets, weights)
    assert gains / gains.sum() == pytest.approx(oracle.feature_importances_)
    assert fitted == pytest.approx(oracle.predict(X).reshape(300, -1))


@pytest.mark.parametrize("kind", ["classes", "multiclass", "continuous"])
def test_extra_trees(kind):
    X, y = with_target(kind, 60, 9)
    oracle = (
        ensemble.ExtraTreesRegressor(max_features="sqrt")
        if kind == "continuous"
        else ensemble.ExtraTreesClassifier(class_weight="balanced")
    ).set_params(n_estimators=800, random_state=0)
    expected = oracle.fit(X, y).feature_importances_
    assert S.ExtraTrees(n_estimators=8000).fit(X, y).scores_ == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("width", [1, 3])
def test_a_binned_tree_is_scikit_learns(width):
    random = np.random.default_rng(width)
    bins = random.integers(40, size=(11, 400), dtype=np.uint8)
    targets = (bins[-width:].T + random.uniform(0, 60, (400, width))) / 100
    weights, sample = random.uniform(1, 3, 400), random.integers(400, size=400)
    shares = np.zeros(11)
    grow_forest(bins, 40, targets, weights, sample[None], 11, 3, 0, shares)
    oracle = DecisionTreeRegressor(max_depth=3, random_state=0)
    oracle.fit(bins.T[sample], targets[sample], weights[sample])
    assert shares == pytest.approx(oracle.feature_importances_, abs=1e-5)


def test_a_node_tries_more_columns_until_one_splits_it():
    bins, shares = np.zeros((30, 4), dtype=np.uint8), np.zeros(30)
    bins[17, 2:] = 1
    grow_forest(bins, 2, bins[17, :, None] * 1.0, np.ones(4), np.arange(4)[None], 2, 5, 0, shares)
    assert shares == pytest.approx(np.eye(30)[17])


def test_a_random_forest():
    training = training_set(*with_outcome("continuous", 100, 9))
    oracle = ensemble.RandomForestRegressor(600, max_depth=5, max_features="sqrt", random_state=0)
    forest = RandomForest(training.outcome, 4000, 5, np.random.default_rng(0))
    expected = oracle.fit(training.Z, training.y).feature_importances_
    assert forest.importances(binned_columns(training)) == pytest.approx(expected, abs=0.015)


def test_bins_are_even_and_keep_a_rare_value_apart():
    X, outcome = with_outcome("classes", 128, 2)
    X[:, 1] = np.arange(128) == 5
    smooth, rare = map(np.bincount, binned_columns(training_set(X, outcome)))
    assert smooth.tolist() == [2] * 64 and sorted(rare[rare > 0]) == [1, 127]


def test_shadows_take_every_order_equally_often():
    bins = np.tile(np.arange(4, dtype=np.uint8), (4800, 1))
    shuffle_each(bins, 0)
    counts = np.unique(bins, axis=0, return_counts=True)[1]
    assert len(counts) == 24 and stats.chisquare(counts).pvalue > 0.01


def test_boruta_gives_hits_to_planted_columns_and_few_to_noise():
    X = np.random.default_rng(0).normal(size=(200, 40))
    hits = S.Boruta().fit(X, X[:, :3].sum(axis=1) > 0).scores_.astype(int)
    assert (hits[:3] == 20).all() and np.median(hits[3:]) == 0


def test_gini_index_is_a_stumps_gain():
    X, y = planted()
    X[:, 4], y[:15] = X[:, 4] > np.median(X[:, 4]), 2
    for labels in (y, y == 1):
        expected = []
        for column in X.T:
            forest = ensemble.RandomForestClassifier(1, max_depth=1, bootstrap=False)
            stump = forest.fit(column[:, None], labels).estimators_[0].tree_
            expected.append(stump.impurity * stump.n_node_samples @ [1, -1, -1] / len(y))
        assert S.GiniIndex().fit(X, labels).scores_ == pytest.approx(expected)
