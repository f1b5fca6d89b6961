import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import raysel
from raysel.cli import main
from raysel.outcomes.classes.outcome import TwoClasses
from raysel.validation.predicting import cross_calibrated
from tests.tables import cohort, frame

pytestmark = pytest.mark.slow

AWKWARD = {"f0": "<script>alert(1)</script>", "f1": "=1+[red]$\\x$", "f2": "肝\x1b[2J|"}
STUDY = ["compare", "table.csv", "--target", "outcome", "-k", "3", "--trials", "6"]
STUDY += ["--backend", "serial", "--no-tracking", "--out", "run"]


@pytest.fixture
def report(tmp_path, monkeypatch):
    def made(table, *flags):
        monkeypatch.chdir(tmp_path)
        table.to_csv("table.csv", index=False)
        assert main([*STUDY, *flags]) == 0
        return (tmp_path / "run/report.html").read_text()

    return made


def test_names_stay_text_everywhere(report, capsys):
    page = report(frame().rename(columns=AWKWARD))
    shown = capsys.readouterr().out
    assert AWKWARD["f1"] in shown and "\x1b" not in shown
    assert "&lt;script&gt;" in page and "<script" not in page
    assert "secret0" not in page
    for target in re.findall(r'(?:src|href)="(?!data:|#)(.*?)"', page):
        assert Path("run", target).is_file()
    figures = [ElementTree.fromstring(b64decode(svg)) for svg in re.findall(r'base64,(.*?)"', page)]
    assert len(figures) == 5
    assert {AWKWARD["f0"], AWKWARD["f1"]} <= {text for svg in figures for text in svg.itertext()}
    for file, column in (("features.csv", "feature"), ("tables/effects.csv", "Variable")):
        assert not pd.read_csv(f"run/{file}")[column].str.startswith("=").any()
    result = raysel.load("run")
    assert AWKWARD["f1"] in set(result.frequencies["feature"])
    assert "<script" not in result._repr_html_()
    assert result.plot()._repr_png_().startswith(b"\x89PNG")
    assert f"{result.auc}" in page and "6 random splits" in page and "seed 0" in page


@pytest.mark.parametrize("methods", ["lasso,t_score", "apriori(min_support=1)"])
def test_no_signal_is_said_plainly(report, capsys, methods):
    page = report(frame(effect=0), "--methods", methods)
    assert "No reliable signature was found" in page
    assert "no signature is reported" in page and "<pre>" not in page and "Odds ratios" not in page
    assert "No reliable signature was found" in capsys.readouterr().out


def test_a_feature_that_no_trial_chose_and_a_chain_with_options(report):
    chain = "t_score(n_features=20)+lasso(n_features=12)"
    page = report(frame(40, 300, effect=1), "--methods", chain, "--trials", "2")
    assert min(feature.frequency for feature in raysel.load("run").signature) == 0
    assert "the T score [1] followed by LASSO [2]" in page and "Tibshirani" in page


def test_no_row_of_a_patient_calibrates_the_others():
    random = np.random.default_rng(0)
    patients = np.arange(200) // 4
    y = patients % 2
    scores = y + random.normal(size=200)
    moved = scores + 3 * (np.arange(200) == 0)
    outcome = TwoClasses(y, 0 * y)
    before, after = (
        cross_calibrated(outcome, own[:, None], patients)[1] for own in (scores, moved)
    )
    assert (before[1:4] == after[1:4]).all() and (before[4:] != after[4:]).any()


def noise(rows, columns):
    table = pd.DataFrame(np.random.default_rng(4).normal(size=(rows, columns))).add_prefix("f")
    return table, np.arange(rows) % 2


def test_a_far_more_accurate_method_is_named(report, capsys):
    table, y = noise(200, 40)
    table.iloc[:, :4] = table[["f0"]].to_numpy() + 0.1 * table.iloc[:, 1:5].to_numpy()
    table.iloc[:, :4] += 0.5 * y[:, None]
    table.iloc[:, 10:30] += 0.9 * y[:, None]
    page = report(
        table.assign(outcome=y), "--methods", "t_score+spec", "--references", "lasso@10", "-k", "3"
    )
    for text in (page, capsys.readouterr().out):
        assert "most accurate alternative is lasso@10" in text
    assert " followed by " in page and "optimism" not in page


def test_a_search_that_a_linear_judge_cannot_follow_says_so(report):
    table, _ = noise(160, 6)
    table["outcome"] = table["f0"] * table["f1"] > 0
    flags = "--methods", "frequency_iteration", "-k", "2", "--classifier", "ridge"
    assert "--classifier quadratic or svm" in report(table, *flags)


def test_a_signal_that_is_only_the_sites_is_exposed(report):
    table, _ = noise(300, 10)
    site = np.arange(300) % 3
    y = np.random.default_rng(0).random(300) < np.array([0.15, 0.5, 0.85])[site]
    table = (table + 2 * site[:, None]).assign(outcome=y, centre=site)
    assert "better than chance within a site" in report(table, "--site", "centre")


def test_every_row_of_a_patient_is_drawn():
    table, outcome = cohort("continuous", 90)
    table["patient"] = np.arange(90) // 3
    settings = {"methods": "lasso", "trials": 40, "backend": "serial", "groups": "patient"}
    [axes] = raysel.compare(table, **outcome, **settings).plot("curves").axes
    assert sorted(axes.lines[-1].get_xdata()) == pytest.approx(sorted(table["outcome"]))


def test_the_methods_text_owns_up_to_clinical_gaps_and_to_features_that_add_nothing(report):
    table = frame(120, effect=0)
    table["age"] = 60 + 15 * (table["outcome"] == "sick") + np.arange(120) * 7 % 23.0
    table.loc[:6, "age"] = np.nan
    page = report(table, "--methods", "lasso", "--clinical", "age")
    assert "Rows that lacked age (7) formed a group" in page and "only the 113 rows" in page
    assert "no signature is reported" in page and "final signature" not in page
    assert "The upper end of the AUC&#39;s interval was raised" in page
