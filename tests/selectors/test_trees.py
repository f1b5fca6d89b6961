"""The tree kernel, and the methods on it, against scikit-learn's trees."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.tree import DecisionTreeRegressor

from raysel import selectors as S
from raysel.kernels.trees import grow_tree
from raysel.selectors.methods.forests.forest import importances, sorting
from tests.tables import planted, with_outcome, with_target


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


def test_a_random_forest():
    (X, outcome), random = with_outcome("continuous", 60, 9), np.random.default_rng(0)
    oracle = ensemble.RandomForestRegressor(800, max_depth=5, max_features="sqrt", random_state=0)
    values, draws = X.T.astype(np.float32, order="C"), random.multinomial(60, [1 / 60] * 60, 4000)
    found = importances(values, sorting(values), outcome, draws * 1.0, 5, random)
    assert found == pytest.approx(oracle.fit(X, outcome.y).feature_importances_, abs=0.015)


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
