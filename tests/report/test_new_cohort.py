"""A cohort that is coded, measured or drawn otherwise than the model expects is told so."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import raysel
from raysel.cli import main
from tests.tables import KINDS, cohort

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def studied(kind, change=lambda table: table, **settings):
    table, outcome = cohort(kind, 400, 8)
    table = change(table)
    quick = {"methods": "lasso", "n_features": 4, "trials": 6, "backend": "serial"}
    return raysel.compare(table[:200], **outcome | quick | settings), table[:200], table[200:]


def validated(table, capsys, *flags):
    table.to_csv("new.csv", index=False)
    assert main(["validate", "run", "new.csv", "--no-tracking", *flags]) == 0
    return " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("column", "event", "censored"),
    [("alive", 0, 1), ("died", 2, 1), ("died", 1, 2), ("status", 1, 2), ("censored", "no", "yes")],
)
def test_another_coding_of_events_is_asked_about(column, event, censored):
    result, _, new = studied("survival")
    recoded = new.drop(columns="died").assign(**{column: np.where(new["died"], event, censored)})
    with pytest.raises(raysel.InputError, match="--positive"):
        result.evaluate(recoded, event=column)
    assert result.evaluate(recoded, event=column, positive=event) == result.evaluate(new)


def test_trainings_coding_holds_for_its_own_column_alone():
    result, _, new = studied(
        "survival", lambda table: table.assign(died=1 - table["died"]), positive=0
    )
    plain = new.drop(columns="died").assign(death=1 - new["died"])
    assert result.evaluate(plain, event="death") == result.evaluate(new)
    assert result.evaluate(new).n_events == (new["died"] == 0).sum()


def test_positive_names_a_class_and_a_reversed_outcome_is_worse_than_chance(capsys):
    result, _, new = studied(
        "classes", lambda table: table.assign(outcome=1 * (table["outcome"] == "sick")), out="run"
    )
    reversed_, shifted = (new.assign(outcome=y) for y in (1 - new["outcome"], 1 + new["outcome"]))
    assert "worse than chance, as if the outcome were coded" in validated(reversed_, capsys)
    with pytest.raises(raysel.InputError, match="--positive"):
        result.evaluate(shifted)
    assert result.evaluate(reversed_, positive=0) == result.evaluate(new)
    assert result.evaluate(shifted, positive=2) == result.evaluate(new)


@pytest.mark.parametrize(("factor", "asked"), [(30.4, True), (1 / 12, True), (1.5, False)])
def test_another_unit_of_time_is_asked_about(factor, asked, capsys):
    _, _, new = studied("survival", out="run")
    text = validated(new.assign(outcome=factor * new["outcome"]), capsys)
    assert ("in another unit" in text) == asked
    assert not (asked and "predicted risks" in text)


def test_a_survival_array_means_what_it_always_does():
    result, _, new = studied(
        "survival", lambda table: table.assign(died=table["died"] == 0), positive="False"
    )
    y = np.array([*zip(~new["died"], new["outcome"], strict=True)], [("e", bool), ("t", float)])
    assert result.evaluate(new, y) == result.evaluate(new)


def test_a_score_may_take_values_that_training_did_not_have():
    ecog = np.where(np.arange(400) < 200, 1, 0) + np.arange(400) % 3
    result, _, new = studied("classes", lambda table: table.assign(ecog=ecog), clinical="ecog")
    assert result.predict(new)["probability"].notna().all()


def test_a_longer_follow_up_is_no_other_unit():
    def closed_early(table):
        end = np.where(table.index < 200, 15, 1000)
        died = table["died"] * (table["outcome"] < end)
        return table.assign(outcome=np.minimum(table["outcome"], end), died=died)

    result, _, new = studied("survival", closed_early)
    assert new["outcome"].max() > 150 and result.evaluate(new).time_ratio is None


def test_a_short_follow_up_is_no_other_unit():
    result, _, new = studied("survival")
    short = new.assign(
        outcome=new["outcome"].clip(upper=6), died=new["died"] * (new["outcome"] < 6)
    )
    assert result.evaluate(short).time_ratio is None


@pytest.mark.parametrize("factor", [88.4, 1 / 88.4])
def test_a_clinical_variable_in_another_unit_gets_no_prediction(factor, caplog):
    creatinine = np.random.default_rng(0).lognormal(0, 0.4, 400)
    result, _, new = studied(
        "survival", lambda table: table.assign(creatinine=creatinine), clinical="creatinine"
    )
    assert result.predict(new)["risk"].notna().all() and "creatinine" not in caplog.text
    mixed = new.assign(creatinine=new["creatinine"] * np.where(new.index < 203, factor, 1))
    assert result.predict(mixed)["risk"].isna().tolist() == [True] * 3 + [False] * 197
    assert "Check the units or the coding of creatinine" in caplog.text
    with pytest.raises(raysel.InputError, match="creatinine"):
        result.evaluate(new.assign(creatinine=factor * new["creatinine"]))


def test_a_cohort_without_most_features_is_no_test(capsys):
    result, _, new = studied("classes", out="run")
    emptied = new.assign(**dict.fromkeys(result.features[1:], np.nan))
    text = validated(emptied, capsys)
    assert "no test of the model: 75%" in text and "3 of the model's 4 features" in text
    assert "better than chance" not in text and "Calibration shows" not in text
    assert result.evaluate(emptied).verdict == "features missing"


@pytest.mark.parametrize("kind", KINDS)
def test_training_rows_are_recognised_however_few(kind, capsys):
    _, old, new = studied(kind, out="run")
    stored = raysel.load("run")
    old[:50].round(4).to_csv("part.csv", index=False)
    assert stored.evaluate("part.csv").verdict == "training rows"
    mixed = pd.concat([old[:2], new])
    assert stored.evaluate(mixed).performance.value == stored.evaluate(new).performance.value
    assert "without 2 rows that the model was trained on" in validated(mixed, capsys)


def test_strangers_with_the_same_few_values_are_not_training_rows():
    def coarse(table):
        features = table.filter(regex=r"^f")
        return table.assign(**(features > features.median()).astype(int))

    result, _, new = studied("classes", coarse)
    found = result.evaluate(new)
    assert found.n_samples == 200 and found.verdict == "better than chance"


def with_age(seed, effect, gaps):
    """All features echo age, and nothing else matters."""
    random = np.random.default_rng(seed)
    age = random.normal(size=600)
    table, _ = cohort("classes", 600, 8, seed, risk=effect * age)
    features = table.filter(regex=r"^f")
    table = table.assign(**(features / features.std()).add(2 * age, axis=0))
    return table.assign(age=np.where(random.random(600) < gaps, np.nan, age))


def test_echoes_add_neither_in_gaps_nor_to_a_clinical_model_that_fails():
    quick = {"methods": "lasso", "n_features": 3, "trials": 6, "backend": "serial"}
    result = raysel.compare(with_age(0, 2, 0.4), "outcome", clinical="age", **quick)
    assert not any(result.evaluate(with_age(seed, 2, 0.4)).adds for seed in range(1, 5))
    failing = result.evaluate(with_age(5, -0.5, 0))
    assert failing.clinical_only.value < 0.45 and not failing.adds
    assert failing.added_value.value == pytest.approx(failing.performance.value - 0.5)


def test_every_output_says_that_the_features_add_nothing(capsys):
    import mlflow

    table = with_age(0, 3, 0)
    table["outcome"] = pd.qcut(table["age"] + np.cos(table.index), 3, [*"abc"]).astype(str)
    table[:300].to_csv("old.csv", index=False)
    table[300:].to_csv("new.csv", index=False)
    words = "compare old.csv --target outcome --clinical age --methods lasso --trials 10 --out run"
    assert main([*words.split(), "--backend", "serial"]) == 0
    results, studies = raysel.load("run"), pd.read_csv("run/studies.csv")
    assert {own.verdict for own in results.values()} == {"adds nothing"} == set(studies["verdict"])
    assert not any(own.signal or own.confirmed for own in results.values())
    assert not studies["signal"].any() and studies["features"].isna().all()
    assert "0 of 3 studies" in Path("run/report.html").read_text()
    pages = sorted(Path("run").glob("*/report.html"))
    for text in (capsys.readouterr().out, *(page.read_text() for page in pages)):
        assert not any(word in text for word in ("Nomogram", "log odds of", "are confirmed"))
    assert not list(Path("run").glob("*/figures/nomogram.svg"))

    assert main(["validate", str(pages[0].parent), "new.csv"]) == 0
    client = mlflow.MlflowClient(f"sqlite:///{Path.cwd()}/raysel-runs/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("raysel").experiment_id])
    assert not any("signature" in run.data.params for run in runs)
    assert [run.data.tags["verdict"] for run in runs if "data_hash" in run.data.params] == [
        "adds nothing"
    ] * 3
    [external] = [run for run in runs if "cohort" in run.data.params]
    assert "found no signature that adds" in external.data.tags["mlflow.note.content"]
