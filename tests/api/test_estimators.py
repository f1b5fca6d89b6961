"""The whole procedure as an estimator, and the types that users' tools see."""

import inspect
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import raysel
from raysel.api.keywords import Keywords
from raysel.outcomes.continuous.outcome import Continuous
from raysel.outcomes.targets import outcome_of_target
from raysel.study.planning.settings import Settings
from tests.tables import cohort, with_target

pytestmark = pytest.mark.slow

QUICK = {"methods": "lasso,stable_signature", "trials": 10}


@pytest.mark.parametrize(
    ("kind", "cls", "scoring"),
    [
        ("classes", raysel.SignatureClassifier, "roc_auc"),
        ("multiclass", raysel.SignatureClassifier, "roc_auc_ovr"),
        ("continuous", raysel.SignatureRegressor, "r2"),
        ("survival", raysel.SignatureSurvival, None),
    ],
)
def test_cross_validation_bears_the_headline_out(kind, cls, scoring):
    X, y = with_target(kind, 200)
    fitted = pickle.loads(pickle.dumps(clone(cls(**QUICK)).fit(X, y)))
    claimed = fitted.result_.performance
    checked = cross_val_score(cls(**QUICK), X, y, scoring=scoring, cv=3, error_score="raise")
    assert claimed.low < checked.mean() < claimed.high
    with pytest.raises(ValueError, match="expecting 24 features"):
        fitted.predict(np.hstack([X, X]))
    columns = [int(name[1:]) for name in fitted.get_feature_names_out()]
    assert np.array_equal(fitted.transform(X), X[:, columns])


@pytest.mark.parametrize("labels", [["z", "a"], [False, True], [7.0, 2.0], [30, 4, 100]])
def test_classes_come_back_as_they_were_given(labels):
    table, _ = cohort("classes" if len(labels) == 2 else "multiclass", effect=4)
    y = np.array(labels)[np.unique(table.pop("outcome"), return_inverse=True)[1]]
    fitted = raysel.SignatureClassifier(**QUICK).fit(table, y)
    called = fitted.predict(table)
    assert called.dtype == y.dtype and (called == y).mean() > 0.7
    assert (fitted.classes_[fitted.predict_proba(table).argmax(axis=1)] == called).mean() > 0.9


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("cls", [raysel.SignatureClassifier, raysel.SignatureRegressor])
def test_scikit_learns_checks(cls):
    by_design = {
        "check_classifiers_train": "predict weighs the classes equally, so it is no argmax",
        "check_fit2d_1feature": "its ten rows are too few for a study",
    }
    expected = by_design if cls is raysel.SignatureClassifier else {}
    check_estimator(cls(methods="lasso", trials=3), expected_failed_checks=expected)


def test_an_array_is_taken_as_it_is():
    X, y = with_target("classes", 120)
    X[:, 0], X[:, 1] = np.arange(120), np.where(y == y[0], -9999, 1)
    fitted = raysel.SignatureClassifier(**QUICK).fit(X, y)
    assert not fitted.result_.set_aside and "x1" in fitted.result_.features
    assert (fitted.predict(X) == y).all()
    assert np.isfinite(fitted.predict_proba(np.full((1, X.shape[1]), np.nan))).all()


def test_whole_numbers_are_one_kind_of_outcome_everywhere():
    X, _ = with_target("continuous", 150)
    y = np.argsort(np.argsort(X[:, 0])) // 6
    assert (
        raysel.compare(X + np.random.default_rng(0).normal(size=X.shape), y, **QUICK).metric == "r2"
    )
    assert type(outcome_of_target(y)) is Continuous


def test_every_setting_is_a_typed_keyword():
    named = inspect.signature(raysel.compare).parameters.keys()
    assert Keywords.__annotations__.keys() == Settings.model_fields.keys() - named - {"tables"}


@pytest.mark.parametrize(
    "name", [n for n in raysel.__all__ if n not in ("selectors", "preprocessing")]
)
def test_public_names_have_source(name):
    assert name in inspect.getsource(getattr(raysel, name))
