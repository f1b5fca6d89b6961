"""The selectors' forms for continuous outcomes, survival and several classes."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import feature_selection, linear_model
from sklearn.model_selection import PredefinedSplit

import raysel
from raysel import selectors
from raysel.selectors.methods.lasso.lasso_cv import cross_validated
from tests.selectors.test_contract import QUICK
from tests.tables import standardised, training_set, with_outcome, with_target


@pytest.mark.parametrize("kind", ["multiclass", "continuous", "survival"])
@pytest.mark.parametrize("name", selectors.__all__)
def test_a_selector_finds_the_planted_features_or_says_that_it_cannot(name, kind):
    X, y = with_target(kind, 200, 8, effect=2.5)
    selector = getattr(selectors, name)(3, **QUICK.get(name, {}))
    if not selector.supports(kind):
        with pytest.raises(raysel.InputError, match="does not support"):
            selector.fit(X, y)
    elif selector.supervised:
        assert len({*selector.fit(X, y).get_support(indices=True)} & {0, 1, 2}) >= 2
    else:
        assert np.array_equal(selector.fit(X, y).order_, selector.fit(X).order_)


def test_f_regression_and_whole_numbers_that_are_a_measurement():
    X, y = with_target("continuous")
    ages = (50 + 5 * y).round().astype(int)
    expected = feature_selection.f_regression(X, ages)[0]
    assert selectors.FScore().fit(X, ages).scores_ == pytest.approx(expected)


def test_rrelieff():
    X, y = with_target("continuous", 50, 6)
    scaled, unlike = X / np.ptp(X, axis=0), np.abs(y[:, None] - y) / np.ptp(y)
    nearest = np.argsort(cdist(scaled, scaled, "cityblock"))[:, 1:11]
    pairs = [(i, j) for i in range(50) for j in nearest[i]]
    outcome = np.mean([unlike[pair] for pair in pairs])
    feature = np.mean([np.abs(scaled[i] - scaled[j]) for i, j in pairs], axis=0)
    both = np.mean([np.abs(scaled[i] - scaled[j]) * unlike[i, j] for i, j in pairs], axis=0)
    expected = both / outcome - (feature - both) / (1 - outcome)
    assert selectors.ReliefF().fit(X, y).scores_ == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["classes", "continuous"])
@pytest.mark.parametrize("seed", range(4))
def test_lasso_cv(kind, seed):
    training = training_set(*with_outcome(kind, 100, 150, seed))
    folds = np.arange(100) % 5
    oracle = linear_model.LassoCV(alphas=30, eps=0.05, cv=PredefinedSplit(folds), tol=1e-8)
    oracle.fit(training.Z, standardised(training.y))
    found = cross_validated(training, folds, 0).clip(0)
    assert found == pytest.approx(np.abs(oracle.coef_), abs=2e-3)


def test_lasso_cv_keeps_a_feature_that_says_nothing_of_one_class():
    X = np.r_[np.ones(8), np.zeros(8), [0, 1] * 4][:, None]
    assert selectors.LassoCV().fit(X, np.repeat([0, 1, 2], 8)).get_support().all()


def test_methods_that_pair_rows_see_a_sample_in_which_a_rare_class_stays(monkeypatch):
    monkeypatch.setattr("raysel.selectors.method.MOST_PAIRED_ROWS", 200)
    X = np.random.default_rng(0).normal(size=(60_000, 5))  # whose distances would take 29 GB
    y = (np.arange(60_000) < 60).astype(int)
    X[:, 3] += 3 * y
    assert selectors.ReliefF(1).fit(X, y).get_support(indices=True).tolist() == [3]
    assert np.isfinite(selectors.UDFS(2).fit(X).scores_).all()
