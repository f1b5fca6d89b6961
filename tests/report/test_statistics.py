"""What the reports add to a study's statistics, against statsmodels and scikit-survival."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve
from sksurv.nonparametric import kaplan_meier_estimator
from statsmodels.duration.survfunc import survdiff

from raysel.metrics.regression import Cox, fit_least_squares, fit_logistic
from raysel.metrics.survival import greenwood_band, log_rank_p, risk_by, status_at
from raysel.metrics.validation import net_benefit, roc_within
from raysel.outcomes.classes.validation import two_class_validation
from raysel.study.closing.description import percentiles

RANDOM = np.random.default_rng(0)
N = 150
X, ROWS, SITES = RANDOM.normal(size=(N, 3)), np.arange(N), np.arange(N) % 3
Y = (X[:, 0] + RANDOM.logistic(size=N) > 0.3).astype(np.int64)
TIME = np.ceil(8 * RANDOM.exponential(np.exp(-X[:, 0])) ** (1 + 0.3 * (X[:, 0] > 0)))
EVENT = RANDOM.random(N) < 0.7
DESIGN = sm.add_constant(X, prepend=False)


def test_logistic_and_least_squares_fits():
    found, expected = fit_logistic(DESIGN, Y, ROWS), sm.Logit(Y, DESIGN).fit(disp=0)
    assert found.coefficients == pytest.approx(expected.params, abs=1e-6)
    assert found.errors == pytest.approx(expected.bse, rel=1e-5)
    line = fit_least_squares(DESIGN, TIME, ROWS).interval(0)
    assert [line.low, line.high] == pytest.approx(sm.OLS(TIME, DESIGN).fit().conf_int()[0])


def test_a_patients_rows_count_together():
    design, y, patients = DESIGN.repeat(3, axis=0), Y.repeat(3), ROWS.repeat(3)
    expected = sm.Logit(y, design).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": patients, "use_correction": False}
    )
    assert fit_logistic(design, y, patients).errors == pytest.approx(expected.bse, rel=1e-5)
    time, patients = TIME + ROWS / N, ROWS // 3
    time, own = time.reshape(-1, 3)[:, 0].repeat(3) + ROWS % 3 / 1e4, X[::3].repeat(3, axis=0)
    model = sm.PHReg(time, own, EVENT)
    fitted = model.fit()
    scores = np.nan_to_num(model.score_residuals(fitted.params)).reshape(-1, 3, 3).sum(axis=1)
    sandwich = np.sqrt(np.square(scores @ fitted.cov_params()).sum(axis=0))
    found = Cox(time, EVENT, 0 * ROWS).fit(own, patients).errors
    assert found == pytest.approx(np.maximum(sandwich, fitted.bse), rel=0.02)
    assert (found > 1.1 * fitted.bse).any()


def test_cox_with_ties_and_sites():
    found, expected = (
        Cox(TIME, EVENT, SITES).fit(X, ROWS),
        sm.PHReg(TIME, X, EVENT, strata=SITES, ties="efron").fit(),
    )
    assert found.coefficients == pytest.approx(expected.params, abs=1e-6)
    assert found.errors == pytest.approx(expected.bse, rel=1e-5)


def test_kaplan_meier_intervals_and_the_log_rank_test_within_sites():
    times, survival, ends = kaplan_meier_estimator(EVENT, TIME, conf_type="log-log")
    band = np.array([curve.at(times) for curve in greenwood_band(TIME, EVENT)])
    assert band[:, :-1] == pytest.approx(ends[:, :-1])
    risk = risk_by(times[5], TIME, EVENT)
    assert (risk.value, risk.low) == pytest.approx((1 - survival[5], 1 - ends[1, 5]))
    expected = survdiff(TIME, EVENT.astype(int), Y, strata=SITES)[1]
    assert log_rank_p(TIME, EVENT, Y, SITES) == pytest.approx(expected)


def test_treating_everyone_has_the_net_benefit_of_kaplan_meiers_risk():
    time = TIME + RANDOM.random(N)
    (case, weights), risk = status_at(6, time, EVENT), risk_by(6, time, EVENT).value
    benefit = net_benefit(np.ones(N), case, np.array([0.2]), weights)
    assert benefit == pytest.approx(risk - (1 - risk) * 0.25)


def test_the_roc_curve_within_strata_has_their_auc_as_its_area():
    scores = (X[:, 0] + 2 * SITES).round(1)
    own = [site == SITES for site in range(3)]
    pairs = [Y[rows].sum() * (1 - Y[rows]).sum() for rows in own]
    expected = np.average([roc_auc_score(Y[rows], scores[rows]) for rows in own], weights=pairs)
    false, true = roc_within(scores, Y, np.ones(N), SITES)
    assert np.trapezoid(true, false) == pytest.approx(expected, abs=0.002)
    weights = 1.0 + SITES
    weighted = roc_curve(Y, scores, sample_weight=weights, drop_intermediate=False)[:2]
    assert np.allclose(roc_within(scores, Y, weights, 0 * SITES), weighted)


def test_calibration_and_predictive_values():
    log_odds = 2 * X[:, 0] + 0.5
    found = two_class_validation(log_odds, 1 / (1 + np.exp(-log_odds)), 0.5, Y, ROWS, 0 * ROWS)
    slope = sm.Logit(Y, sm.add_constant(log_odds)).fit(disp=0).conf_int()[1]
    shift = sm.GLM(Y, np.ones(N), sm.families.Binomial(), offset=log_odds).fit().conf_int()[0]
    assert [found.slope.low, found.slope.high] == pytest.approx(slope, rel=1e-4)
    assert [found.intercept.low, found.intercept.high] == pytest.approx(shift, rel=1e-4)
    for share, right in ((found.ppv, Y[log_odds > 0]), (found.npv, 1 - Y[log_odds <= 0])):
        expected = stats.binomtest(right.sum(), len(right)).proportion_ci(method="wilson")
        assert (share.low, share.high) == pytest.approx(tuple(expected))


def test_a_slope_is_fitted_within_sites_and_shown_whenever_it_is_a_clear_fault():
    level, y = 2.0 * SITES - 2, (X[:, 0] + 2 * SITES - 2 + RANDOM.logistic(size=N) > 0).astype(int)
    log_odds = X[:, 0] / 10 + level
    found = two_class_validation(log_odds, 1 / (1 + np.exp(-log_odds)), 0.5, y, ROWS, SITES).slope
    expected = sm.Logit(y, np.column_stack([log_odds, np.eye(3)[SITES]])).fit(disp=0)
    assert expected.bse[0] > 1 and found.low > 1
    assert [found.low, found.high] == pytest.approx(expected.conf_int()[0], rel=1e-4)


@pytest.mark.parametrize("log_odds", [0.01 * X[:, 1], 2.0 * Y - 1 + 0.1 * X[:, 1]])
def test_predictions_that_say_nothing_or_separate_have_no_slope(log_odds):
    found = two_class_validation(log_odds, 1 / (1 + np.exp(-log_odds)), 0.5, Y, ROWS, 0 * ROWS)
    assert np.isnan(found.calibration_slope)


def test_percentiles_are_near_numpys_but_no_ones_own_and_ignore_a_wild_value():
    values = np.linspace(1, 2, 101) ** 2
    found = percentiles(values, ROWS[:101])
    assert found == pytest.approx(np.percentile(values, [5, 25, 50, 75, 95]).tolist(), abs=0.01)
    assert not np.isin(found, values).any()
    assert max(percentiles(np.append(values[:9], 1e15), ROWS[:10])) < 5
