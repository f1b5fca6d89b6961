"""A user's own classifiers, pipelines and methods."""

import sys
from importlib import invalidate_caches

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_selection import SelectKBest, VarianceThreshold, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis

import raysel
from raysel.selectors import TScore
from raysel.selectors.method import Method, parameters, ranked
from raysel.study.planning.own_code import fingerprint
from tests.tables import cohort, planted

pytestmark = pytest.mark.slow


def compare(*data, **settings):
    return raysel.compare(*data, **{"trials": 4, "n_features": 3, "backend": "serial"} | settings)


def test_a_trial_with_a_users_classifier_equals_the_pipeline():
    X, y = planted()
    result = compare(X, y, methods="t_score", classifier=KNeighborsClassifier(7))
    for trial in result.trials.itertuples():
        train = np.setdiff1d(np.arange(80), trial.test_rows)
        pipeline = make_pipeline(TScore(3), StandardScaler(), KNeighborsClassifier(7))
        expected = pipeline.fit(X[train], y[train]).predict_proba(X[trial.test_rows])[:, 1]
        assert trial.test_scores == pytest.approx(expected - 0.5)


@pytest.mark.parametrize(
    ("kind", "estimator"),
    [
        ("classes", "sklearn.linear_model.LogisticRegression(C=0.1)"),
        ("multiclass", LogisticRegression()),
        ("survival", CoxPHSurvivalAnalysis(alpha=1)),
    ],
)
def test_a_linear_estimator_is_stored_as_a_formula(kind, estimator):
    table, outcome = cohort(kind)
    result = compare(table, methods="f_score", classifier=estimator, **outcome)
    assert result.signal and "* f0" in result.model.formula()


def test_any_other_runs_its_code_only_when_trusted(tmp_path):
    table, outcome = cohort("continuous")
    boosting = HistGradientBoostingRegressor(max_iter=10)
    result = compare(table, methods="lasso", classifier=boosting, out=tmp_path / "run", **outcome)
    stored = raysel.load(tmp_path / "run")
    assert stored.features == result.features
    with pytest.raises(raysel.InputError, match="trust=True"):
        stored.predict(table)
    assert raysel.load(tmp_path / "run", trust=True).predict(table).equals(result.predict(table))


def test_the_choice_among_classifiers_is_corrected_for():
    several = [KNeighborsClassifier(k) for k in (1, 3, 9, 15)] + ["ridge,naive_bayes"]
    results = [
        compare(*planted(seed=s, effect=0), methods="t_score", classifier=several) for s in range(4)
    ]
    assert "t_score / ridge" in set(results[0].summary["method"]) and results[0].contenders == 6
    assert not results[0].summary["twin_of"].any()
    assert np.mean([r.row()["auc"] - r.auc.value for r in results]) > 0.01


def test_a_selector_sees_names_and_own_units():
    table, outcome = cohort("classes")
    counts = (table.filter(regex=r"^f\d") - 5).clip(lower=0).round()
    table = table.assign(**counts).assign(f9=np.abs(table["f9"] / table["f9"].std() / 100))
    by_name = SelectKBest(lambda X, y: np.ones(X.shape[1]), k="all")
    methods = [VarianceThreshold(0.1), SelectKBest(chi2, k=3), by_name]
    result = compare(table, methods=methods, **outcome)
    assert not result.summary.query("status == 'failed'")["reason"].tolist()
    for trial in result.trials[:8].itertuples():
        train = table.drop(trial.test_rows)
        oracle = methods[trial.Index // 4].fit(train.drop(columns="outcome"), train["outcome"])
        if trial.Index < 4:
            assert "f9" not in trial.selected
        assert set(trial.selected) - {"f9"} == set(oracle.get_feature_names_out()) - {"f9"}


def test_a_pipeline_is_a_method():
    X, y = planted()
    steps = StandardScaler(), SelectKBest(k=8), TScore(3), LogisticRegression()
    result = compare(X, y, methods=[make_pipeline(*steps), make_pipeline(PCA(2))])
    assert set(result.features) == {"x0", "x1", "x2"}
    assert "makes a new feature" in result.summary["reason"].iloc[-1]


@parameters
class ByName(Method):
    wanted: str = "x1"

    def select(self, training):
        return ranked(np.array([name == self.wanted for name in training.names], dtype=float))


def test_a_method_subclass_takes_the_studys_size():
    result = compare(
        *planted(), methods=[ByName(), ByName(wanted="x7")], n_features=1, backend="local"
    )
    chosen = result.frequencies.set_index("method")["feature"].to_dict()
    assert chosen == {"ByName()": "x1", "ByName(wanted='x7')": "x7"}


def test_editing_ones_own_selector_does_not_resume(tmp_path, monkeypatch):
    def run(column):
        (tmp_path / "own_helper.py").write_text(f"def column():\n    return {column}\n")
        for name in ("own_helper", "own_selector"):
            sys.modules.pop(name, None)
        invalidate_caches()
        return compare(*planted(), methods="own_selector.Own", n_features=1, out=tmp_path / "run")

    (tmp_path / "own_selector.py").write_text(
        "import numpy as np\nfrom own_helper import column\n"
        "from raysel.selectors.method import Method, ranked\n"
        "class Own(Method):\n"
        "    def select(self, training):\n"
        "        return ranked(np.eye(training.Z.shape[1])[column()])\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert run(2).features == run(2).features == ["x2"]
    with pytest.raises(raysel.InputError, match="own code"):
        run(11)


def test_a_notebooks_function_is_known_by_its_code_and_what_it_uses():
    def in_notebook(source):
        exec(source, names := {"__name__": "__main__"})
        return fingerprint([SelectKBest(names["score"])])

    source = "POWER = 2\ndef score(X, y):\n    return [abs(column) ** POWER for column in y @ X]\n"
    assert in_notebook(source) == in_notebook(f"unrelated = 1\n{source}")
    assert (
        len(
            {
                in_notebook(source.replace(*edit))
                for edit in (("2", "2"), ("2", "3"), ("abs", "max"))
            }
        )
        == 3
    )
