"""The whole procedure as an estimator, and the types that users' tools see."""

import inspect
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import raysel
from raysel.api.keywords import Keywords
from raysel.study.settings import Settings
from tests.tables import cohort, with_target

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
    with pytest.raises(ValueError, match="saw 24 columns"):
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


def test_every_setting_is_a_typed_keyword():
    named = inspect.signature(raysel.compare).parameters.keys()
    assert Keywords.__annotations__.keys() == Settings.model_fields.keys() - named - {"tables"}


@pytest.mark.parametrize(
    "name", [n for n in raysel.__all__ if n not in ("selectors", "preprocessing")]
)
def test_public_names_have_source(name):
    assert name in inspect.getsource(getattr(raysel, name))
