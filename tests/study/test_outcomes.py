"""Every kind of outcome gets the whole study."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut

import raysel
from tests.tables import KINDS, cohort, with_target

pytestmark = pytest.mark.slow

COLUMNS = {
    "classes": "id,probability,class",
    "multiclass": "id,class,probability_mild,probability_moderate,probability_severe",
    "continuous": "id,prediction",
    "survival": r"id,risk,risk_group(,survival_[\d.]+){3}",
}
every_kind = pytest.mark.parametrize("kind", KINDS)


def compare(table, outcome, **settings):
    return raysel.compare(table, **{"trials": 10, "backend": "serial"} | outcome | settings)


def by_formula(text, table):
    """Each equation's values, worked out from the text alone."""
    names = {name: table[name].to_numpy() for name in table} | {"clip": np.clip}
    for name, meaning in re.findall(r"where (\w+) stands for (.*)", text):
        names[name] = eval(meaning, names)
    equations = re.findall(r"= (.*(?:\n  .*)*)", text)
    return np.column_stack([eval(equation.replace("\n", ""), names) for equation in equations])


@every_kind
def test_a_default_study_from_its_table_to_new_patients(kind, tmp_path):
    table, outcome = cohort(kind, 1200)
    old, new = table[:200], table[200:].sample(frac=1, random_state=0)
    result = compare(old, outcome, out=tmp_path / "run")
    assert result.signal and set(result.confirmed) == {"f0", "f1", "f2"} <= set(result.features)
    assert result.metric == {"survival": "c_index", "continuous": "r2"}.get(kind, "auc")
    assert getattr(result, "auc", None) == (result.performance if result.metric == "auc" else None)
    statuses = result.summary.set_index("method")["status"]
    assert statuses[["lasso_cv", "all_features"]].tolist() == ["reference"] * 2
    assert "failed" not in set(statuses) and "most accurate alternative" in repr(result)
    assert [size.n_features for size in result.sizes if size.chosen] == [len(result.features)]

    stored = raysel.load(tmp_path / "run")
    predicted = stored.predict(new)
    assert re.fullmatch(COLUMNS[kind], ",".join(predicted)) and predicted.index.equals(new.index)
    pd.testing.assert_frame_equal(predicted, result.predict(new))
    found = stored.evaluate(new)
    external = found.auc if kind == "classes" else found.performance
    assert result.performance.low < external.value < result.performance.high

    values = by_formula(stored.model.formula(), new)
    shown = predicted.filter(regex="^(probability|prediction$|risk$)").to_numpy()
    if kind in ("classes", "multiclass"):
        values = np.exp(values) / (np.exp(values).sum(axis=1, keepdims=True) + (kind == "classes"))
    assert shown == pytest.approx(values, abs=1e-5)


@every_kind
def test_noise_is_scored_at_chance(kind):
    results = [
        compare(*cohort(kind, 80, 60, seed, 0), methods="lasso,stable_signature")
        for seed in range(12)
    ]
    chance = results[0].outcome_type.chance
    assert np.mean([r.performance.value for r in results]) == pytest.approx(chance, abs=0.04)
    assert sum(r.signal or bool(r.confirmed) for r in results) <= 1


@every_kind
@pytest.mark.parametrize("search", ["frequency_iteration(deals=1, pool=8)", "apriori(pool=6)"])
def test_both_searches_run(kind, search):
    result = compare(*cohort(kind, 150, 12), methods=search, n_features=4, trials=3)
    assert len({"f0", "f1", "f2"} & set(result.features)) >= 2 and result.path


@pytest.mark.parametrize("kind", ["multiclass", "continuous", "survival"])
@pytest.mark.ray
def test_back_ends_agree(kind):
    serial, *others = (
        compare(*cohort(kind, 60), trials=3, backend=backend)
        for backend in ("serial", "local", "ray")
    )
    for other in others:
        assert (other.performance, other.features) == (serial.performance, serial.features)


def test_a_method_that_cannot_serve_is_left_out_or_refused():
    table, outcome = cohort("survival")
    grid = compare(table, outcome, methods="grid", trials=2).summary["method"]
    assert len(grid) == 6 and grid.str.startswith("f_score+").all()
    with pytest.raises(raysel.InputError, match="relieff does not support survival"):
        compare(table, outcome, methods="relieff+spec")
    with pytest.raises(raysel.InputError, match="svm does not support survival"):
        compare(table, outcome, classifier="svm")


def test_survival_at_chosen_times_is_calibrated():
    X, y = with_target("survival", 3300, 5)
    result = compare(X[:300], {"y": y["time"][:300], "event": y["event"][:300]}, methods="lasso")
    predicted = result.predict(X[300:], times=[10, 19])  # nobody is censored before 20
    for _, rows in predicted.groupby("risk_group").indices.items():
        observed = (y["time"][300:][rows] > 19).mean()
        assert predicted["survival_19"].iloc[rows].mean() == pytest.approx(observed, abs=0.06)
    assert result.evaluate(X[300:], y[300:]).performance.value > 0.7
    with pytest.raises(raysel.InputError, match="follow-up ends"):
        result.predict(X[300:], times=[5000])


@every_kind
def test_the_test_rows_outcomes_change_nothing_that_is_fitted(kind):
    table, outcome = cohort(kind)
    table["hospital"], table["age"] = np.tile(["a", "b"], 60), np.linspace(40, 80, 120)
    changed, columns = table.copy(), [name for name in ("outcome", "died") if name in table]
    changed.loc[80:, columns] = table.loc[80:, columns][::-1].set_axis(range(80, 120))
    cv = [(np.arange(80), np.arange(80, 100)), (np.arange(80), np.arange(100, 120))]
    settings = {"sites": "hospital", "harmonize": "combat", "clinical": "age", "cv": cv}
    first, second = (
        compare(own, outcome, n_features=3, **settings).trials for own in (table, changed)
    )
    assert np.array_equal(*(np.concatenate(t["test_scores"].tolist()) for t in (first, second)))


def test_a_users_own_splitter():
    table, outcome = cohort("classes")
    result = compare(table, outcome, methods="lasso", cv=KFold(4))
    assert [rows[0] for rows in result.trials["test_rows"]] == [0, 30, 60, 90]
    twice, groups = pd.concat([table, table], ignore_index=True), np.tile(np.arange(120), 2)
    assert compare(twice, outcome, methods="lasso", groups=groups, cv=GroupKFold(3)).signal
    with pytest.raises(raysel.InputError, match="same patient on both sides"):
        compare(twice, outcome, groups=groups, cv=KFold(4))
    with pytest.raises(raysel.InputError, match="larger test parts"):
        compare(table, outcome, cv=LeaveOneOut())


def test_a_formula_with_an_adjustment_and_a_product():
    table, _ = cohort("continuous", 200, 8)
    Z = (table - table.mean()) / table.std()
    table["outcome"], table["f0"] = 3 * Z["f0"] * Z["f1"] + Z["f2"], table["f0"] + table["f7"]
    settings = {"methods": "all_features", "classifier": "quadratic"}
    result = compare(table, {"y": "outcome"}, adjust="f7", clinical="f6", **settings)
    assert result.performance.value > 0.7
    expected = by_formula(result.model.formula(), table)[:, 0]
    assert result.predict(table)["prediction"].to_numpy() == pytest.approx(expected, abs=1e-4)
