import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from raysel.kernels.concordance import auc
from raysel.metrics.auc import delong
from raysel.metrics.significance import family_wise_p, holm, rank_sum_p
from raysel.metrics.trials import Averaging
from raysel.metrics.validation import net_benefit, roc, wilson
from raysel.outcomes.classes.validation import two_class_validation

RANDOM = np.random.default_rng(0)
Y = (RANDOM.random(90) < 0.4).astype(np.int64)
SCORES = (Y + RANDOM.normal(size=90)).round(1)
ROWS = np.arange(90)


def test_auc_and_roc_with_ties():
    assert auc(SCORES, Y) == pytest.approx(roc_auc_score(Y, SCORES))
    assert auc(-SCORES, Y) < 0.5
    assert np.allclose(roc(SCORES, Y), roc_curve(Y, SCORES, drop_intermediate=False)[:2])


def test_delong_and_its_grouped_form():
    wins = (np.sign(SCORES[Y == 1][:, None] - SCORES[Y == 0]) + 1) / 2
    error = np.sqrt(sum(wins.mean(a).var(ddof=1) / wins.shape[1 - a] for a in (0, 1)))
    found = delong(SCORES, Y, ROWS)
    assert (found.value, found.high) == pytest.approx((wins.mean(), wins.mean() + 1.959964 * error))
    assert delong(SCORES.repeat(3), Y.repeat(3), ROWS.repeat(3)).high == pytest.approx(found.high)


def test_a_perfect_auc_on_few_patients_is_not_certain():
    few, many = (delong(Y[:n].astype(float), Y[:n], ROWS[:n]) for n in (6, 90))
    assert few.low < 0.7 < 0.9 < many.low < many.high == 1


def test_corrected_t_reduces_to_students():
    values = RANDOM.normal(0.6, 0.05, 12)
    plain = stats.ttest_1samp(values, 0.58)
    apart, overlapping = (Averaging(np.append(np.full(12, 1 / 12), 0), r) for r in (0, 0.5))
    values = np.append(values, np.nan)  # a trial that could not be scored
    assert apart.paired_p(values - 0.58) == pytest.approx(plain.pvalue)
    low = apart.mean(values) - apart.quantile * apart.variance(values) ** 0.5
    assert low == pytest.approx(plain.confidence_interval().low)
    assert overlapping.variance(values) / apart.variance(values) == pytest.approx(7)


def test_family_wise_p_holds_its_level_and_charges_for_copies_once():
    random, residuals = np.random.default_rng(0), (Y - Y.mean())[:, None]
    tables = random.normal(size=(200, 90, 20)).astype(np.float32)
    tables -= tables.mean(axis=1, keepdims=True)
    smallest = np.array([family_wise_p(t, residuals, ROWS, random).min() for t in tables])
    assert stats.kstest(smallest, "uniform").pvalue > 0.01
    one = (residuals + 2.5 * tables[0, :, :1]).astype(np.float32)
    alone, among = (family_wise_p(t, residuals, ROWS, random)[0] for t in (one, one.repeat(50, 1)))
    assert alone == pytest.approx(stats.pearsonr(one[:, 0], Y).pvalue, abs=0.03)
    assert among == pytest.approx(alone, abs=0.03)


def test_rank_sums_and_holm():
    ranks = stats.rankdata(SCORES)[:, None] - 45.5
    expected = stats.mannwhitneyu(SCORES[Y == 1], SCORES[Y == 0], use_continuity=False).pvalue
    assert rank_sum_p(ranks, (Y - Y.mean())[:, None], ROWS)[0] == pytest.approx(expected)
    copied = rank_sum_p(ranks.repeat(4, axis=0), (Y - Y.mean()).repeat(4)[:, None], ROWS.repeat(4))[
        0
    ]
    assert np.log(copied) == pytest.approx(np.log(expected), rel=0.15)
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_wilson_and_net_benefit():
    expected = stats.binomtest(17, 20).proportion_ci(method="wilson")
    found = wilson(np.arange(20) < 17, 20)
    assert (found.low, found.high) == pytest.approx(tuple(expected))
    benefit = net_benefit(np.array([0.9, 0.8, 0.1, 0.1]), np.array([1, 0, 1, 0]), np.array([0.2]))
    assert benefit == pytest.approx(1 / 4 - 1 / 4 * 0.25)


def test_calibration_slope_sees_overconfidence():
    log_odds = RANDOM.normal(size=4000)
    y = (RANDOM.logistic(size=4000) < log_odds).astype(np.int64)
    found = two_class_validation(
        log_odds, 1 / (1 + np.exp(-2 * log_odds)), 0.5, y, np.arange(4000), 0 * y
    )
    assert found.calibration_slope == pytest.approx(0.5, abs=0.06)
    assert found.sensitivity.value == (log_odds[y == 1] > 0).mean()
