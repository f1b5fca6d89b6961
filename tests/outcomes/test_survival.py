"""Cox's model and the survival metrics, held to scikit-survival."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from sksurv.compare import compare_survival
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.metrics import (
    concordance_index_censored,
    concordance_index_ipcw,
    cumulative_dynamic_auc,
)
from sksurv.nonparametric import kaplan_meier_estimator

from raysel.metrics.survival import kaplan_meier, log_rank_p
from raysel.outcomes.targets import outcome_of_target
from raysel.selectors import ElasticNet, FScore, Lasso
from raysel.selectors.methods.lasso.net_path import NetPath
from tests.tables import standardised, training_set, with_target


@pytest.fixture(params=["distinct times", "tied times"])
def data(request):
    X, y = with_target("survival", 150, 12, effect=0.8)
    if request.param == "tied times":
        y["time"] = np.ceil(y["time"] / 15) * 15
    return standardised(X), y, outcome_of_target(y)


def test_coefficients(data):
    Z, y, outcome = data
    for penalty in (1e-6, 30.0):
        oracle = CoxPHSurvivalAnalysis(alpha=penalty, ties="breslow").fit(Z, y)
        ours = outcome.linear_fits(Z, np.full(12, penalty), np.arange(12)[None], 0)[0, :, 0]
        assert ours == pytest.approx(oracle.coef_, abs=1e-4)


def test_a_rare_strong_marker_converges():
    random = np.random.default_rng(0)
    marker = (np.arange(300) < 12).astype(float)
    time = random.exponential(size=300) * np.exp(-3 * marker)
    y = np.array([(t < 0.3, min(t, 0.3)) for t in time], [("event", bool), ("time", float)])
    Z = standardised(marker[:, None])
    ours = outcome_of_target(y).linear_fits(Z, np.full(1, 2.0), np.zeros((1, 1), np.int64), 0)
    assert ours.item() == pytest.approx(CoxPHSurvivalAnalysis(2.0).fit(Z, y).coef_[0], abs=1e-3)


def test_each_site_has_its_own_baseline(data):
    Z, y, outcome = data
    sites = np.arange(150) % 3
    fit = (Z[:, :3].copy(), np.full(3, 1.0), np.arange(3)[None], 0)
    by_site = replace(outcome, sites=sites)
    slower = replace(by_site, y=y["time"] * 7.0**sites)
    assert slower.linear_fits(*fit) == pytest.approx(by_site.linear_fits(*fit))
    parts = [
        concordance_index_censored(*(v[sites == s] for v in (y["event"], y["time"], Z[:, 0])))
        for s in range(3)
    ]
    right, wrong = np.sum([part[1:3] for part in parts], axis=0)
    assert slower.scores(Z[None, :, :1])[0] == pytest.approx(right / (right + wrong))


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_the_net_path(data, l1_ratio):
    Z, y, outcome = data
    oracle = CoxnetSurvivalAnalysis(l1_ratio=l1_ratio, n_alphas=8, alpha_min_ratio=0.05, tol=1e-12)
    oracle.fit(Z, y)
    path = NetPath(training_set(Z, outcome))
    assert path.lasso == pytest.approx(oracle.alphas_[0] * l1_ratio)
    for alpha, expected in zip(oracle.alphas_, oracle.coef_.T, strict=True):
        path.ridge = alpha * (1 - l1_ratio)
        assert path.solve(alpha * l1_ratio, 1e-12)[0] == pytest.approx(expected, abs=2e-4)


def test_lasso_takes_the_first_features_of_that_path(data):
    Z, y, _ = data
    # A fit for each penalty: the oracle's own path stops early.
    fits = (CoxnetSurvivalAnalysis(l1_ratio=1.0, alphas=[a]) for a in np.geomspace(0.3, 0.03, 80))
    with warnings.catch_warnings(action="ignore"):
        path = np.array([fit.fit(Z, y).coef_[:, 0] != 0 for fit in fits])
    for selector, k in ((Lasso, 3), (Lasso, 5), (ElasticNet, 3)):
        expected = path[np.argmax(path.sum(axis=1) >= k)]
        assert selector(k).fit(Z, y).get_support().tolist() == expected.tolist()


def test_the_score_test_of_a_marker_is_the_log_rank_test():
    X, y = with_target("survival", 100, 3)
    markers = (np.median(X, axis=0) < X).astype(float)
    expected = [compare_survival(y, marker)[0] for marker in markers.T]
    assert FScore(1).fit(markers, y).scores_ == pytest.approx(expected)


@pytest.mark.parametrize("data", ["distinct times"], indirect=True)  # at ties, R is the oracle
def test_the_c_indices_and_the_time_dependent_auc(data):
    Z, y, outcome = data
    risk = Z[:, 0].round(1)  # with ties
    harrell = concordance_index_censored(y["event"], y["time"], risk)[0]
    assert outcome.scores(risk[None, :, None])[0] == pytest.approx(harrell)
    train, test = np.arange(100), np.flatnonzero((np.arange(150) >= 100) & (y["time"] < 140))
    held_out = replace(outcome, times=(40.0,)).held_out(train, test)
    found = held_out.details(risk[None, test, None])
    uno = concordance_index_ipcw(y[train], y[test], risk[test], held_out.last_weighted)[0]
    assert found["uno_c"] == pytest.approx(uno)
    assert found["time_auc"] == pytest.approx(
        cumulative_dynamic_auc(y[train], y[test], risk[test], 40.0)[0]
    )


def test_kaplan_meier_and_log_rank(data):
    Z, y, _ = data
    times, survival = kaplan_meier_estimator(y["event"], y["time"])
    assert kaplan_meier(y["time"], y["event"]).at(times) == pytest.approx(survival)
    for group in ((Z[:, 0] > 0).astype(int), np.digitize(Z[:, 1], [-0.5, 0.5])):
        assert log_rank_p(y["time"], y["event"], group) == pytest.approx(
            compare_survival(y, group)[1]
        )
