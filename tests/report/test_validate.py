"""From a study to its paper's tables and its external report, for every kind of outcome."""

import re
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics
from sksurv.metrics import brier_score, concordance_index_censored
from sksurv.util import Surv

import raysel
from raysel.cli import main
from raysel.models.formula import readable_formula
from raysel.report.nomogram import rulers_of
from tests.study.test_outcomes import by_formula
from tests.tables import KINDS, clipped, cohort, frame

pytestmark = pytest.mark.slow

QUICK = {"methods": "lasso", "n_features": 3, "trials": 6, "backend": "serial"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def studied(kind, **settings):
    table, outcome = cohort(kind, 360, 8, effect=1)
    table = table.rename(columns={"f2": "age"})
    result = raysel.compare(table[:160], **outcome | QUICK | {"clinical": "age"} | settings)
    return result, table[:160], table[160:]


@pytest.mark.parametrize("kind", KINDS)
def test_a_study_and_two_external_cohorts(kind, capsys):
    result, old, new = studied(kind, out="run", clinical="age")
    new = new.assign(ID=[f"secret{row}" for row in new.index])
    new.to_csv("near.csv", index=False)
    new.assign(f0=new["f0"] + 2 * old["f0"].std()).to_csv("far.csv", index=False)
    assert main(["validate", "run", "near.csv", "far.csv", "--no-tracking", "--out", "out"]) == 0
    assert "The features add to the clinical variables here" in capsys.readouterr().out
    for page in map(Path, ("run/report.html", "out/report.html")):
        text = re.sub(r'base64,.*?"', "", page.read_text())
        assert not re.search(r"\b(nan|inf|None|secret\d+)\b", text)
        assert all((page.parent / own).is_file() for own in re.findall(r'href="(?!#)(.*?)"', text))
    shifts = pd.read_csv("out/tables/shifts.csv").set_index("Variable").loc["f0"]
    assert abs(shifts["near: shift"]) < 0.4 and 1.7 < shifts["far: shift"] < 2.5

    found, predicted, y = raysel.load("run").evaluate(new), result.predict(new), new["outcome"]
    saved = pd.read_csv("out/validation.csv").query("cohort == 'near' and `class`.isna()")
    assert saved.set_index("figure")["value"][found.metric] == pytest.approx(
        found.performance.value
    )
    assert getattr(found, found.metric) == found.performance
    assert found.added_value.value == pytest.approx(
        found.performance.value - found.clinical_only.value
    )
    if kind == "classes":
        assert found.clinical_only.value == pytest.approx(metrics.roc_auc_score(y, new["age"]))
        assert found.brier == pytest.approx(
            np.mean((predicted["probability"] - (y == "sick")) ** 2)
        )
    elif kind == "multiclass":
        labels = list(result.classes)
        assert (
            found.confusion
            == metrics.confusion_matrix(y, predicted["class"], labels=labels).tolist()
        )
        precisions = metrics.precision_score(y, predicted["class"], labels=labels, average=None)
        assert [own.ppv.value for own in found.classes.values()] == pytest.approx(precisions)
        assert np.mean([own.auc.value for own in found.classes.values()]) == pytest.approx(
            found.auc.value
        )
    elif kind == "continuous":
        assert found.r2.value == pytest.approx(metrics.r2_score(y, predicted["prediction"]))
        assert found.mae == pytest.approx(metrics.mean_absolute_error(y, predicted["prediction"]))
        assert found.calibration_slope == pytest.approx(
            np.polyfit(predicted["prediction"], y, 1)[0]
        )
    else:
        died = new["died"] == 1
        assert found.c_index.value == pytest.approx(
            concordance_index_censored(died, y, predicted["risk"])[0]
        )
        both, alive = Surv.from_arrays(died, y), predicted[f"survival_{found.horizon:g}"]
        assert found.brier == pytest.approx(brier_score(both, both, alive, found.horizon)[1][0])
        high = (predicted[["risk_group"]] == "high").to_numpy(float)
        assert np.log(found.hazard_ratio.value) == pytest.approx(
            sm.PHReg(y, high, died).fit().params[0]
        )


def test_a_cohort_without_events_gets_no_figure_that_needs_them(capsys):
    _, _, new = studied("survival", out="run", clinical=())
    new.assign(died=0).to_csv("new.csv", index=False)
    assert main(["validate", "run", "new.csv", "--no-tracking"]) == 0
    assert "has no C index" in capsys.readouterr().out
    values = pd.read_csv("run/validation/validation.csv").set_index("figure")["value"]
    assert values[["c_index", "hazard_ratio", "calibration_slope"]].isna().all()


def test_odds_ratios_the_formula_and_the_nomogram_agree_with_the_model():
    result, old, new = studied("classes")
    age = (old["age"] - old["age"].mean()) / old["age"].std(ddof=0)
    design = sm.add_constant(np.column_stack([clipped(old[result.features].to_numpy()), age]))
    sick, first = old["outcome"] == "sick", result.effects[0]
    for estimate, columns in ((first.alone, [0, 1, 4]), (first.joint, slice(None))):
        expected = sm.Logit(sick.to_numpy(), design[:, columns]).fit(disp=0).conf_int()[1]
        assert [estimate.low, estimate.high] == pytest.approx(expected, rel=1e-4)

    probabilities = result.predict(new)["probability"].to_numpy()
    log_odds = by_formula(readable_formula(result.model), new)[:, 0]
    assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(probabilities, abs=0.01)

    # A patient whose values all lie on ticks, read off the rulers.
    _, *rulers, _, scale = rulers_of(result)
    patient = pd.DataFrame({ruler.name: [float(ruler.labels[1])] for ruler in rulers})
    place = sum(ruler.places[1] for ruler in rulers) / sum(ruler.length for ruler in rulers)
    shares = np.array([float(label[:-1]) / 100 for label in scale.labels])
    read = np.polyval(np.polyfit(scale.places, np.log(shares / (1 - shares)), 1), place)
    assert 1 / (1 + np.exp(-read)) == pytest.approx(result.predict(patient)["probability"][0])


def test_the_added_value_has_delongs_paired_interval():
    result, _, new = studied("classes")
    sick, scores = new["outcome"] == "sick", (result.predict(new)["probability"], new["age"])
    first, second = (own[sick].to_numpy()[:, None] > own[~sick].to_numpy() for own in scores)
    gain = first.astype(float) - second
    error = np.sqrt(sum(gain.mean(axis).var(ddof=1) / gain.shape[1 - axis] for axis in (0, 1)))
    added = result.evaluate(new).added_value
    assert added.high - added.value == pytest.approx(1.96 * error, rel=0.01)


def test_each_features_icc_is_kept():
    table = frame().drop(columns="ID")
    first = table.drop(columns="outcome")[:20]
    first.to_csv("first.csv", index=False)
    (first + 0.3 * first.std()).to_csv("second.csv", index=False)
    result = raysel.compare(table, "outcome", retest=["first.csv", "second.csv"], **QUICK)
    # The readers differ by a constant, so the ICC is 1 / (1 + 0.3² / 2).
    assert [feature.icc for feature in result.signature] == pytest.approx([1 / 1.045] * 3)


def test_a_folder_of_format_1_is_validated_and_logged_under_its_study(capsys):
    shutil.copytree(Path(__file__).parents[1] / "study/format_1", "run")
    new = pd.read_csv("run/expected_predictions.csv").drop(columns="p")
    new.assign(outcome=np.resize(["sick", "healthy"], len(new))).to_csv("new.csv", index=False)
    new.assign(outcome="sick").to_csv("one class.csv", index=False)
    words = ["validate", "run", "new.csv", "one class.csv", "--target", "outcome"]
    assert main(words) == 0
    assert "has no AUC" in capsys.readouterr().out and Path("run/validation/report.html").exists()
    client = mlflow.MlflowClient(f"sqlite:///{Path.cwd()}/raysel-runs/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("raysel").experiment_id])
    by_cohort = {run.data.params.get("cohort"): run for run in runs}
    study, logged = by_cohort[None], by_cohort["new"]
    assert len(runs) == 3 and logged.data.tags["mlflow.parentRunId"] == study.info.run_id
    stored = raysel.load("run")
    assert logged.data.metrics["auc"] == stored.evaluate("new.csv", "outcome").auc.value
    assert all(stored.plot(name).axes for name in ("decision_graph", "signature"))
    assert main([*words, "--no-tracking", "--out", "run"]) == 2
    assert "something other than a validation" in capsys.readouterr().err


def test_the_decision_graph_holds_100_methods():
    result = raysel.compare(
        frame(60, 30, effect=3), "outcome", n_features="2,3,5,8", trials=3, backend="serial"
    )
    picture = result.plot()
    [axes] = picture.axes
    picture.draw_without_rendering()
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(result.summary) > 100 and len(boxes) >= 3
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert max(axes.get_xlim()) <= 1 and max(axes.get_ylim()) <= 1
