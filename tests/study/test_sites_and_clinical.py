"""Is it only the scanner, and does it beat age?"""

import numpy as np
import pandas as pd
import pytest

import raysel
from tests.tables import KINDS, cohort

pytestmark = pytest.mark.slow

FEATURES = [f"f{j}" for j in range(24)]
every_kind = pytest.mark.parametrize("kind", KINDS)


def compare(table, outcome, **settings):
    usual = {"methods": "stable_signature", "trials": 20, "backend": "serial"}
    return raysel.compare(table, **usual | outcome | settings)


def hospitals(kind, effect, n=240, seed=0):
    """The outcome follows the site, and so do all features. With `effect`, f0 matters as well."""
    random = np.random.default_rng(seed + 100)
    site, marker = np.arange(n) % 4, random.normal(size=n)
    table, outcome = cohort(kind, n, seed=seed, risk=site - 1.5 + effect * marker)
    table[FEATURES] /= table[FEATURES].std()
    table["f0"] = marker
    table[FEATURES] += 2 * random.normal(size=(4, 24))[site]
    return table.assign(hospital=np.array([*"ABCD"])[site]), outcome


@every_kind
@pytest.mark.parametrize("harmonize", [None, "combat"])
def test_only_what_holds_within_a_site_counts(kind, harmonize):
    settings = {"sites": "hospital", "harmonize": harmonize}
    null, real = (compare(*hospitals(kind, effect), **settings) for effect in (0, 2))
    assert not null.signal and not null.confirmed
    assert real.signal and real.confirmed[:1] == ["f0"] == real.features[:1]
    assert len(real.sites) == 4 and real.new_site.low < real.new_site.value < real.new_site.high
    assert real.site_marks.before > 0.95 and "different sites too" in repr(real)
    assert not harmonize or real.site_marks.after < 0.7


def test_without_a_site_the_answer_says_that_the_outcome_follows_it():
    result = compare(*hospitals("classes", 0))
    assert "The outcome follows 'hospital'" in repr(result)
    assert not any("hospital" in name for name in result.frequencies["feature"])


def test_a_site_that_is_the_outcome_stops_the_run():
    table, outcome = hospitals("classes", 0)
    table["outcome"] = np.where(table["hospital"] < "C", "sick", "healthy")
    with pytest.raises(raysel.InputError, match="outcome"):
        compare(table, outcome, sites="hospital")
    with pytest.raises(raysel.InputError, match="--site"):
        compare(*cohort("classes"), harmonize="combat")


def test_trials_that_leave_a_site_out():
    table, outcome = hospitals("classes", 2)
    result = compare(table, outcome, sites="hospital", resampling="site")
    assert [set(table["hospital"][rows]) for rows in result.trials["test_rows"]] == [
        {s} for s in "ABCD"
    ]
    assert result.row()["auc"] == pytest.approx(result.new_site.value)


def test_the_frozen_model_harmonises_a_new_hospital(tmp_path, caplog):
    table, outcome = hospitals("classes", 2, 400)
    old, new = table.query("hospital != 'C'"), table.query("hospital == 'C'")
    compare(old, outcome, sites="hospital", harmonize="combat", out=tmp_path / "run")
    stored = raysel.load(tmp_path / "run")
    moved = new.assign(**{name: new[name] + 3 for name in FEATURES})
    plain, shifted = (stored.predict(own)["probability"].to_numpy() for own in (new, moved))
    assert shifted == pytest.approx(plain, abs=0.05) and "harmonised from its own" in caplog.text
    shouted = stored.predict(old[:3].drop(columns="hospital"), sites=["a", "b ", "D"])
    pd.testing.assert_frame_equal(shouted, stored.predict(old[:3]))
    stored.predict(new[:4])
    assert "too few rows" in caplog.text
    pd.testing.assert_frame_equal(stored.predict(old[:1]), stored.predict(old)[:1])


def with_age(kind, marker_effect, seed=0):
    """Every feature but f0 echoes age."""
    random = np.random.default_rng(seed + 100)
    age, marker = random.normal(size=(2, 200))
    table, outcome = cohort(kind, 200, seed=seed, risk=1.5 * age + marker_effect * marker)
    table[FEATURES] = table[FEATURES] / table[FEATURES].std() + 2 * age[:, None]
    sex = random.choice(["F", "M", None], 200, p=[0.5, 0.45, 0.05])
    return table.assign(f0=marker, age=60 + 10 * age, sex=sex), outcome


@every_kind
def test_an_echo_of_age_adds_nothing_and_a_marker_does(kind):
    echo, marker = (compare(*with_age(kind, effect), clinical="age,sex") for effect in (0, 1.5))
    assert echo.added_value.low < 0 < marker.added_value.low
    assert "no signature that adds" in repr(echo) and not echo.confirmed
    assert echo.features_only.low > echo.outcome_type.chance
    assert marker.confirmed == ["f0"] and not {"age", "sex"} & set(marker.frequencies["feature"])
    difference = marker.performance.value - marker.clinical_only.value
    assert marker.added_value.value == pytest.approx(difference, abs=0.02)


def test_predict_asks_for_the_clinical_variables_by_name():
    table, outcome = with_age("classes", 1.5)
    result = compare(table, outcome, clinical="age,sex")
    older = result.predict(table.assign(age=table["age"] + 10))["probability"]
    assert (older > result.predict(table)["probability"]).all()
    with pytest.raises(raysel.InputError, match="'age'"):
        result.predict(table.drop(columns="age"))


def test_a_scanners_shift_is_not_taken_for_an_effect_of_age():
    table, outcome = hospitals("classes", 0)
    own = np.random.default_rng(1).normal(size=240)
    table = table.assign(
        age=12 * (np.arange(240) % 4) + 8 * own, outcome=own + table["f0"] % 1 > 0.5
    )
    assert not compare(table.drop(columns="f0"), outcome, sites="hospital", adjust="age").signal


def test_a_clinical_variable_that_only_marks_the_site_gets_no_weight():
    table, outcome = hospitals("continuous", 2)
    table["tesla"] = np.where(table["hospital"] == "A", 1.5, 3)
    result = compare(table, outcome, sites="hospital", clinical="tesla")
    assert result.predict(table)["prediction"].abs().max() < 100


def test_features_are_not_credited_with_what_a_better_classifier_makes_of_age():
    table, outcome = cohort("classes", 200, 6, effect=0)
    table["outcome"] = ((table["f5"] - 5) / table["f5"].std()).abs() > 0.7
    result = compare(table, outcome, clinical="f5", classifier="shrunk,svm", trials=8)
    assert result.clinical_method == "clinical only / svm" and result.added_value.low < 0


def test_an_echo_does_not_count_where_it_fills_a_gap():
    results = []
    for seed in range(5):
        table, outcome = with_age("classes", 0, seed)
        table.loc[::5, "age"] = np.nan
        results.append(compare(table, outcome, clinical="age"))
    assert sum(bool(r.confirmed) or r.added_value.low > 0 for r in results) <= 1
    assert "in the 160 rows with no gap" in repr(results[0])


def test_near_copies_stay_apart_though_age_is_what_makes_them_alike():
    table, outcome = with_age("classes", 2)
    shared = table["age"] / 2 + table["f0"]
    noise = np.random.default_rng(0).normal(size=(2, 200))
    table = table.assign(f0=shared + noise[0], f1=shared + noise[1])
    result = compare(table, outcome, clinical="age", n_features=3)
    assert len({"f0", "f1"} & set(result.features)) == 1


def test_a_clinical_variable_that_the_site_decides_is_named():
    table, outcome = hospitals("classes", 2)
    table["therapy"] = table["hospital"].map({"A": "surgery", "B": "surgery"}).fillna("radiation")
    table["age"] = np.random.default_rng(0).normal(60, 10, len(table))
    result = compare(table, outcome, sites="hospital", clinical=["therapy", "age"], trials=4)
    (check,) = result.checks
    assert check.startswith("therapy is the same for all patients of a site")
