"""A kind of outcome that raysel does not have, written in this file alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, spearmanr

import raysel
from raysel.cli import main
from raysel.metrics.interval import Z95, Interval
from raysel.outcome_kinds import KINDS, OutcomeKind
from raysel.outcomes.base import Outcome
from raysel.outcomes.continuous.outcome import Identity
from raysel.report.presentation import Presentation
from raysel.validation.validator import Validator
from tests.tables import cohort


class Ranking(Outcome):
    """An order of merit, scored by Spearman's correlation."""

    kind, wording = "ranking", "rankings"
    metric, metric_name = "rho", "rank correlation"
    chance = 0.0
    link = Identity

    def intercepts(self, decisions):
        return self.y.mean() - decisions.mean(axis=1)

    def fit_link(self, decisions, held_out, held_out_decisions):
        return Identity()

    def scores(self, decisions):
        ranks = rankdata(np.vstack([self.y, decisions[:, :, 0]]), axis=1)
        ranks -= ranks.mean(axis=1, keepdims=True)
        ranks /= np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-12
        products = ranks[1:] * ranks[0]
        return products.sum(axis=1), products - products.mean(axis=1, keepdims=True)

    @property
    def weight(self):
        return len(self)

    def evidence(self, values, groups):
        return values * np.sqrt(len(self))

    def interval(self, value, variance, groups, quantile=Z95):
        margin = quantile * variance**0.5
        return Interval(value, value - margin, min(value + margin, 1))


class RankingPresentation(Presentation):
    curves_title = "Predicted against observed merit"

    def task(self, ending=""):
        return f"rank{ending} the patients by {self.result.target}"


@pytest.fixture(autouse=True)
def fifth_kind(monkeypatch, tmp_path):
    classes = (Ranking, Validator, RankingPresentation)
    paths = (f"{cls.__module__}:{cls.__name__}" for cls in classes)
    monkeypatch.setitem(KINDS, "ranking", OutcomeKind("continuous", *paths))
    monkeypatch.chdir(tmp_path)


def test_it_gets_a_study_a_report_and_a_validation(tmp_path):
    table, _ = cohort("continuous", 260)
    table = table.assign(hospital=["A", "B"] * 130)
    table[:160].to_csv("old.csv", index=False)
    table[160:].drop(columns="hospital").to_csv("new.csv", index=False)
    study = "compare old.csv --target outcome --outcome ranking --site hospital --clinical f9"
    assert (
        main([*study.split(), *["--trials=10", "--backend=serial", "--no-tracking", "--out=run"]])
        == 0
    )

    result = raysel.load("run")
    assert (result.outcome, result.metric) == ("ranking", "rho")
    assert set(result.confirmed) == {"f0", "f1", "f2"}
    page = (tmp_path / "run/report.html").read_text()
    assert "ranks the patients by outcome" in page and "The rank correlation to expect" in page
    assert RankingPresentation.curves_title in page

    assert main(["validate", "run", "new.csv", "--no-tracking"]) == 0
    figures = pd.read_csv("run/validation/validation.csv").set_index("figure")["value"]
    predictions = result.predict("new.csv")["prediction"]
    assert figures["rho"] == pytest.approx(spearmanr(predictions, table["outcome"][160:]).statistic)
    assert "External rank correlation" in (tmp_path / "run/validation/report.html").read_text()


def test_a_method_that_cannot_take_it_says_so():
    table, _ = cohort("continuous")
    with pytest.raises(raysel.InputError, match="t_score does not support rankings"):
        raysel.compare(table, "outcome", outcome="ranking", methods="t_score")
