"""Survival statistics with ties and repeated rows, held to R's survival and riskRegression."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from raysel.metrics.regression import Cox
from raysel.metrics.survival import log_rank_p, risk_by, status_at
from raysel.metrics.validation import net_benefit
from raysel.outcomes.survival.outcome import Survival

FOLDER = Path(__file__).parent / "from_r"
R, COHORT = json.loads((FOLDER / "figures.json").read_text()), pd.read_csv(FOLDER / "cohort.csv")
TIME, EVENT = COHORT["time"].to_numpy(float), COHORT["event"].to_numpy(bool)
SITES, PATIENTS, ROWS = COHORT["site"].to_numpy(), COHORT["patient"].to_numpy(), COHORT.index.values
X = COHORT[["a", "b"]].to_numpy()


def test_cox_and_its_errors_by_row_and_by_patient():
    cox = Cox(TIME, EVENT, SITES)
    assert cox.fit(X, ROWS).coefficients == pytest.approx(R["coefficients"], abs=1e-6)
    assert cox.fit(X, ROWS).errors == pytest.approx(R["errors"], rel=1e-5)
    assert cox.fit(X, PATIENTS).errors == pytest.approx(R["errors_by_patient"], rel=1e-5)


def test_the_test_of_proportional_hazards_by_row_and_by_patient():
    cox, weights = Cox(TIME, EVENT, SITES), np.array(R["coefficients"])
    found = [cox.proportional_hazards_p(X, weights, groups) for groups in (ROWS, PATIENTS)]
    assert found == pytest.approx([R["hazards_p"], R["hazards_p_by_patient"]], rel=1e-5)


def test_the_baseline_hazard():
    risks = R["pooled_coefficient"] * X[:, 0]
    jumps = Cox(TIME, EVENT, 0 * SITES).hazard_jumps(risks, np.unique(TIME))
    assert jumps.cumsum() == pytest.approx(R["baseline_hazard"])


def test_the_brier_score_and_net_benefit():
    (case, weights), risk = status_at(3, TIME, EVENT), R["risk_by_3"]
    errors = case - 1 / (1 + np.exp(-X[:, 0]))
    assert np.mean(weights * errors**2) == pytest.approx(R["brier_at_3"])
    assert risk_by(3, TIME, EVENT).value == pytest.approx(risk)
    treating_all = net_benefit(np.ones(len(case)), case, np.array([0.2]), weights)
    assert treating_all == pytest.approx(risk - (1 - risk) * 0.25)


def test_the_c_indices_the_time_dependent_auc_and_the_log_rank_test():
    outcome, risks = Survival(TIME, 0 * SITES, event=EVENT, times=(3.0,)), X[None, :, :1]
    assert outcome.scores(risks)[0] == pytest.approx(R["harrell_c"])
    assert outcome.details(risks)["uno_c"] == pytest.approx(R["uno_c"])
    assert outcome.details(risks)["time_auc"] == pytest.approx(R["auc_at_3"])
    assert log_rank_p(TIME, EVENT, 1 * (X[:, 1] > 1), SITES) == pytest.approx(R["log_rank_p"])
