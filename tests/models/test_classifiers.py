import json

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from raysel.models.classifiers import CLASSIFIERS, Labelled
from raysel.models.plain import from_plain, to_plain
from raysel.models.predictors import PREDICTORS
from tests.tables import planted, standardised

X, Y = planted(160, 5)
Z, y, NEW = standardised(X[:80]), Y[:80], (X[80:] - X[:80].mean(0)) / X[:80].std(0)
DATA = Labelled(Z, y, np.arange(80), 0)
BALANCED = {"class_weight": "balanced"}


def density(points):
    return np.mean([multivariate_normal(point, 0.25 * 5).pdf(NEW) for point in points], axis=0)


def share(model):
    return model.fit(Z, y).predict_proba(NEW)[:, 1] - 0.5


ORACLES = {
    "logistic": lambda: LogisticRegression(tol=1e-9, **BALANCED).fit(Z, y).decision_function(NEW),
    "svm": lambda: SVC(gamma="auto", **BALANCED).fit(Z, y).decision_function(NEW),
    "tree": lambda: share(
        DecisionTreeClassifier(max_depth=4, min_samples_leaf=5, random_state=0, **BALANCED)
    ),
    "forest": lambda: share(RandomForestClassifier(random_state=0, **BALANCED)),
    "naive_bayes": lambda: GaussianNB(priors=[0.5, 0.5]).fit(Z, y).predict_log_proba(NEW) @ [-1, 1],
    "pnn": lambda: np.log(density(Z[y == 1]) / density(Z[y == 0])),
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers_predict_and_survive_json(name):
    predictor = CLASSIFIERS[name](DATA)
    decisions = predictor.decide(NEW)
    assert roc_auc_score(Y[80:], decisions) > 0.8
    stored = json.loads(json.dumps(to_plain(predictor, PREDICTORS)))
    restored = from_plain(PREDICTORS[stored["kind"]], stored)
    assert restored.decide(NEW) == pytest.approx(decisions, abs=1e-12)
    if name in ORACLES:
        assert decisions == pytest.approx(ORACLES[name](), abs=3e-3)
