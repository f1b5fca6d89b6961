"""Curved confounders, gaps and few cases give no false claim, and the models stay right."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import raysel
from raysel.cli import main
from raysel.metrics.survival import risk_by
from raysel.report.nomogram import rulers_of
from tests.study.test_outcomes import by_formula
from tests.tables import KINDS, cohort

pytestmark = pytest.mark.slow

FEATURES = [f"f{j}" for j in range(24)]
every_kind = pytest.mark.parametrize("kind", KINDS)


def compare(table, outcome, **settings):
    usual = {"methods": "stable_signature", "trials": 10, "backend": "serial"}
    return raysel.compare(table, **usual | outcome | settings)


def confounded(kind, shape, seed=0, marker=0.0, n=240):
    """The outcome, and every feature but f0, follow a function of `given`. f0 may be a marker."""
    random = np.random.default_rng(seed + 100)
    hidden, own = random.normal(size=(2, n))
    given, effect = {
        "logarithm": (1000 * np.exp(1.5 * hidden), hidden),
        "U": (60 + 10 * hidden, (hidden**2 - 1) / 1.4),
        "step": (60 + 10 * hidden, np.sign(hidden - 0.5)),
        "gaps": (np.where(random.random(n) < 0.6, np.nan, 60 + 10 * hidden), hidden),
        "category": (np.where(hidden > 0, "yes", "no").astype(object), np.sign(hidden)),
    }[shape]
    if shape == "category":
        given[random.random(n) < 0.4] = None
    table, outcome = cohort(kind, n, seed=seed, risk=1.5 * effect + marker * own)
    table[FEATURES] = table[FEATURES] / table[FEATURES].std() + 3 * effect[:, None]
    return table.assign(f0=own, given=given), outcome


@pytest.mark.parametrize("role", ["clinical", "adjust"])
@pytest.mark.parametrize("shape", ["logarithm", "U", "step", "gaps", "category"])
def test_echoes_of_a_confounder_make_no_claim(shape, role):
    results = [
        compare(*confounded(kind, shape, seed), **{role: "given"})
        for seed, kind in enumerate(KINDS)
    ]
    assert sum(result.signal for result in results) <= 1
    assert sum(any(own.adjusted_p <= 0.05 for own in r.signature) for r in results) <= 1


@every_kind
@pytest.mark.parametrize("shape", ["logarithm", "gaps"])
def test_a_marker_beside_them_is_confirmed_and_adds(kind, shape):
    result = compare(*confounded(kind, shape, marker=2), clinical="given")
    assert result.verdict == "signature" and result.confirmed == ["f0"]


def test_echoes_of_two_variables_that_act_together_add_nothing():
    table, outcome = confounded("continuous", "category")
    sign = np.where(table["f1"] > table["f1"].median(), 1, -1)
    age = np.random.default_rng(0).normal(size=len(table))
    table = table[["f0"]].assign(age=age, sex=sign, f1=age * sign + table["f0"] / 2)
    table["outcome"] = age * sign + np.random.default_rng(1).normal(size=len(table))
    result = compare(
        table.drop(columns="f0").assign(f2=np.cos(table.index)), outcome, clinical="age,sex"
    )
    assert result.added_value.low > 0 and result.verdict == "adds nothing"
    assert "may explain that" in repr(result)


def test_too_few_complete_rows_withhold_the_claim():
    table, outcome = confounded("classes", "U", marker=2)
    table.loc[25:, "given"] = np.nan
    result = compare(table, outcome, clinical="given")
    assert result.verdict == "untested" and not (result.signal or result.confirmed)
    assert "Only 25 of 240 rows have every clinical value" in repr(result)
    with pytest.raises(raysel.InputError, match=r"Only 25 of 240 rows.*'given' has the most gaps"):
        compare(table, outcome, adjust="given")


def test_only_rows_that_can_be_adjusted_are_tested_on():
    table, outcome = confounded("classes", "gaps")
    result = compare(table, outcome, adjust="given")
    tested = np.concatenate(result.trials["test_rows"])
    assert table["given"].iloc[tested].notna().all() and result.n_samples == len(table)
    assert f"only on the {table['given'].count()} rows" in repr(result)


def test_an_unknown_category_is_a_group_of_its_own(tmp_path, capsys):
    table, outcome = confounded("classes", "category", marker=2, n=600)
    table = table[["f0", "given", "outcome"]].assign(
        noise=np.random.default_rng(0).normal(size=600)
    )
    result = compare(table, outcome, clinical="given", n_features=1)
    patients = pd.DataFrame({"f0": 0.0, "given": ["no", None, "yes"]})
    no, unknown, yes = result.predict(patients)["probability"]
    assert no + 0.15 < unknown < yes - 0.15
    levels = np.column_stack([table["given"] == "yes", table["given"].isna()])
    expected = sm.Logit(table["outcome"] == "sick", sm.add_constant(1.0 * levels)).fit(disp=0)
    assert result.effects[1].alone.value == pytest.approx(expected.params.iloc[1], rel=1e-4)
    assert "if given is missing" in result.model.formula()
    table.to_csv(tmp_path / "table.csv", index=False)
    main(["inspect", str(tmp_path / "table.csv"), "--target", "outcome", "--clinical", "given"])
    assert f"{table['given'].isna().sum()} missing values" in capsys.readouterr().out


@pytest.mark.parametrize("shape", ["logarithm", "U"])
def test_a_curve_is_in_the_formula_and_the_nomogram(shape):
    table, outcome = confounded("continuous", shape, marker=2, n=400)
    result = compare(table, outcome, clinical="given", n_features=1)
    assert result.effects[1].curved and result.clinical_only.value > 0.15
    predicted = result.predict(table)["prediction"].to_numpy()
    assert by_formula(result.model.formula(), table)[:, 0] == pytest.approx(predicted, abs=1e-5)
    _, marker, *curves, total, scale = rulers_of(result)
    assert len(curves) >= (2 if shape == "U" else 1)
    points = float(total.labels[-1]) / total.places[-1] / 100
    for curve in curves:
        patient = pd.DataFrame({"f0": [float(marker.labels[1])], "given": float(curve.labels[1])})
        place = (marker.places[1] + curve.places[1]) / points
        read = np.polyval(np.polyfit(scale.places, np.array(scale.labels, float), 1), place)
        assert read == pytest.approx(result.predict(patient)["prediction"][0], abs=1e-6)


@every_kind
def test_useless_clinical_variables_cost_little(kind):
    def cost(seed):
        table, outcome = cohort(kind, 1150, seed=seed, effect=0.7)
        useless = np.random.default_rng(seed + 100).normal(size=(1150, 4))
        beside = table.join(pd.DataFrame(useless, columns=[*"abcd"]))
        plain, clinical = (
            compare(own[:150], outcome, n_features=3, trials=2, **settings).evaluate(own[150:])
            for own, settings in ((table, {}), (beside, {"clinical": "a,b,c,d"}))
        )
        return plain.performance.value - clinical.performance.value

    assert np.mean([cost(seed) for seed in range(20)]) < 0.015


@pytest.mark.parametrize("classifier", ["shrunk", "kernel_ridge"])
def test_skewed_features_keep_no_trace_of_what_they_were_adjusted_for(classifier):
    """Their spread grows with volume, which clipping or a kernel would turn into a signal."""
    results = []
    for seed in range(4):
        random = np.random.default_rng(seed + 100)
        size = random.normal(size=240)
        table, outcome = cohort("classes", 240, seed=seed, risk=2 * size)
        table[FEATURES] = np.exp(size[:, None] + random.normal(size=(240, 24)))
        table["volume"] = np.exp(size)
        results.append(compare(table, outcome, adjust="volume", classifier=classifier))
    assert not any(result.signal for result in results)
    mean = np.mean([result.auc.value for result in results])
    assert mean < 0.56 if classifier == "shrunk" else "adjusting variables" in repr(results[0])


def test_five_cases_are_tested_by_shuffling():
    def study(seed, effect):
        X, y = np.random.default_rng(seed).normal(size=(150, 40)), np.arange(150) < 5
        X[y, 0] += effect
        return raysel.compare(X, y, methods="f_score", trials=10, backend="serial")

    noise = [study(seed, 0) for seed in range(12)]
    assert sum(result.signal for result in noise) <= 1
    assert np.mean([result.auc.value for result in noise]) < 0.56
    assert min(result.shuffles for result in noise) == 9 and "shuffled outcomes" in repr(noise[0])
    marked = study(0, 5)
    assert marked.signal and marked.permutation_p == 1 / 40 and marked.auc.value > 0.95


def hospitals(kind, n):
    """Three sites differ in outcome and in scanner. In survival, so does their hazard's course."""
    random = np.random.default_rng(0)
    site, marker = np.arange(n) % 3, random.normal(size=n)
    table, outcome = cohort(kind, n, risk=1.5 * (site - 1) + marker)
    table = table.assign(f0=marker + 2.0 * (site == 1), hospital=np.array([*"ABC"])[site])
    if kind == "survival":
        table["outcome"] = 40 * (table["outcome"] / 40) ** np.array([0.4, 1, 2])[site]
    return table, outcome


@every_kind
def test_each_known_site_is_predicted_at_its_own_level(kind, tmp_path, caplog):
    table, outcome = hospitals(kind, 450)
    compare(table, outcome, sites="hospital", out=tmp_path / "run", trials=4)
    result = raysel.load(tmp_path / "run")
    for _, own in table.groupby("hospital"):
        predicted, y = result.predict(own, times=[15, 40]), own["outcome"]
        if kind == "survival":
            for time in (15, 40):
                observed = risk_by(time, y.to_numpy(), own["died"].to_numpy(bool)).value
                assert 1 - predicted[f"survival_{time}"].mean() == pytest.approx(observed, abs=0.04)
        elif kind == "continuous":
            assert predicted["prediction"].mean() == pytest.approx(y.mean(), abs=0.05)
        else:
            column, label = (
                ("probability", "sick") if kind == "classes" else ("probability_mild", "mild")
            )
            assert predicted[column].mean() == pytest.approx((y == label).mean(), abs=0.02)
    assert "new site" not in caplog.text
    new = result.predict(table.assign(hospital="D"))
    assert "The new site D has no baseline of its own" in caplog.text
    if kind == "classes":
        assert new["probability"].mean() == pytest.approx(
            (table["outcome"] == "sick").mean(), abs=0.01
        )
        known = result.predict(table)
        assert ((known["probability"] > result.model.threshold) == (known["class"] == "sick")).all()
        assert "plus the site's baseline" in result.model.formula()


def test_sites_left_out_are_weighed_as_the_headline_weighs_them():
    """At one site all patients are nearly of one age, so its own R² is far below 0."""
    random = np.random.default_rng(0)
    site = np.arange(400) % 4
    age = 30 + 10 * site + random.normal(size=400) * np.array([0.5, 8, 8, 8])[site]
    table = pd.DataFrame(random.normal(size=(400, 5))).add_prefix("f")
    table = table.assign(f0=age - 10 * site + 4 * table["f0"], age=age, hospital=site)
    result = compare(table, {"y": "age"}, sites="hospital", n_features=1)
    assert result.sites[0].performance.value < -10
    assert result.new_site.value == pytest.approx(result.performance.value, abs=0.05)
    assert [own.offset for own in result.sites] == pytest.approx([20, 6.7, -6.7, -20], abs=1.5)
    assert all(own.error >= abs(own.offset) for own in result.sites)
