"""ComBat and the adjustment for confounders."""

import numpy as np
import pandas as pd
import pytest
from neuroCombat import neuroCombat
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import raysel
from raysel.preprocessing import AdjustConfounders, ComBat
from raysel.selectors import TScore
from tests.tables import cohort

FEATURES = [f"f{j}" for j in range(24)]


def scanned(n=150, seed=0, sites=("a", "b", "c")):
    """Each site shifts and stretches each feature, and age raises it."""
    table, _ = cohort("classes", n, seed=seed)
    random = np.random.default_rng(seed + 1)
    site, age = random.integers(len(sites), size=n), random.normal(60, 10, n)
    X = table[FEATURES] / table[FEATURES].std()
    X = (X - X.mean()) * random.uniform(0.5, 2, (len(sites), 24))[site]
    table[FEATURES] = X + random.normal(size=(len(sites), 24))[site] * 2 + age[:, None] / 20
    return table.assign(site=np.array(sites)[site], age=age, sex=random.choice(["F", "M"], n))


@pytest.mark.filterwarnings("ignore")
def test_combat_equals_neurocombat():
    table = scanned().drop(columns="outcome")
    covariates = table[["site", "age", "sex"]].astype(object)
    expected = neuroCombat(table[FEATURES].to_numpy().T, covariates, "site", ["sex"], ["age"])
    fitted = ComBat("site", ["age", "sex"]).set_output(transform="pandas").fit(table)
    assert fitted.transform(table).to_numpy() == pytest.approx(expected["data"].T, abs=1e-3)
    pd.testing.assert_frame_equal(fitted.transform(table[:1]), fitted.transform(table)[:1])


def test_tiny_sites_and_features_that_are_constant_in_one():
    table = scanned()[[*FEATURES, "site"]]
    table.loc[0, "site"], table.loc[[1, 2], "site"] = "one row", "two rows"
    table.loc[table["site"] == "a", "f0"] = 3.0
    table["f1"] = (table["site"] == "b").astype(float)
    table.loc[::9, "f2"] = np.nan
    corrected = ComBat().fit_transform(table)
    assert np.isfinite(corrected).all() and np.ptp(corrected[:, 1]) == 0
    assert (
        pd.DataFrame(corrected).groupby(table["site"]).mean().loc[["a", "b", "c"]].std().max() < 0.3
    )


def test_a_new_site_is_estimated_from_its_own_rows():
    table = scanned(400, sites=("a", "b", "c", "new"))[[*FEATURES, "site"]]
    old, new = table.query("site != 'new'"), table.query("site == 'new'")
    fitted = ComBat().fit(old)
    target, corrected = fitted.transform(old), fitted.transform(new)
    assert corrected.mean(axis=0) == pytest.approx(target.mean(axis=0), abs=0.15)
    assert corrected.std(axis=0) == pytest.approx(target.std(axis=0), rel=0.15)
    with pytest.raises(raysel.InputError, match="needs 10 rows"):
        fitted.transform(new[:5])


def test_the_adjustment_is_least_squares_on_training_rows():
    table = scanned()[[*FEATURES, "age", "sex"]]
    design = pd.get_dummies(table[["age", "sex"]], drop_first=True)
    effect = LinearRegression().fit(design[:100], table[FEATURES][:100]).predict(design[100:])
    expected = table[FEATURES][100:] - effect + table[FEATURES][:100].mean()
    found = AdjustConfounders(["age", "sex"]).fit(table[:100]).transform(table[100:])
    assert found == pytest.approx(expected.to_numpy())


def test_a_trials_adjustment_is_fitted_on_its_training_rows_alone():
    table = scanned().drop(columns="site")
    settings = {"methods": "t_score", "n_features": 3, "trials": 2, "backend": "serial"}
    first = raysel.compare(table, "outcome", adjust="age,sex", **settings).trials.iloc[0]
    changed = first["test_rows"][1:]
    table.loc[changed, [*FEATURES, "age"]] *= 1.5
    second = raysel.compare(table, "outcome", adjust="age,sex", **settings).trials.iloc[0]
    assert second["test_scores"][0] == first["test_scores"][0]
    assert (second["test_scores"][1:] != first["test_scores"][1:]).any()


def test_a_trial_with_combat_equals_the_pipeline_within_sites():
    table = scanned().drop(columns=["age", "sex"])
    settings = {"methods": "t_score", "n_features": 3, "classifier": "ridge", "backend": "serial"}
    result = raysel.compare(
        table, "outcome", sites="site", harmonize="combat", trials=3, **settings
    )
    X, y = table.drop(columns="outcome"), (table["outcome"] == "sick").astype(float)
    for trial in result.trials.itertuples():
        train = table.index.drop(trial.test_rows)
        steps = make_pipeline(ComBat(fence=True), StandardScaler()).set_output(transform="pandas")
        Z = steps.fit(X.loc[train]).transform(X)
        within, outcome = (
            v.loc[train] - v.loc[train].groupby(X["site"]).transform("mean") for v in (Z, y)
        )
        chosen = TScore(3).fit(within, y[train]).get_feature_names_out()
        assert set(trial.selected) == set(chosen)
        expected = Ridge().fit(within[chosen], outcome).predict(Z.loc[trial.test_rows, chosen])
        assert np.ptp(trial.test_scores - 2 * expected) < 1e-9


def test_far_out_values_do_not_let_combat_mark_the_sites():
    table, outcome = cohort("classes", 240, 60)
    names = table.columns[:60]
    table[names] = np.exp(3 * (table[names] - table[names].mean()) / table[names].std())
    settings = {"harmonize": "combat", "methods": "t_score", "trials": 2, "backend": "serial"}
    result = raysel.compare(table, sites=np.arange(240) % 3, **outcome, **settings)
    assert result.site_marks.after < 0.65
