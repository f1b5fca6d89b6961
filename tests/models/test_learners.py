"""The models that serve every outcome."""

import numpy as np
import pytest
from sklearn import kernel_ridge, linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import r2_score, roc_auc_score

from raysel.kernels.subsets import padded
from raysel.models import learner
from raysel.models.kernel_ridge import KernelRidge
from raysel.models.linear import Ridge, Shrunk
from raysel.models.quadratic import Quadratic
from raysel.outcomes.targets import outcome_of_target
from tests.tables import KINDS, clipped, planted, training_set, with_outcome


def decide(model, training, Z, columns=None):
    columns = np.arange(Z.shape[1]) if columns is None else columns
    return model.fit(training, columns).decide(Z[:, columns], np.empty((len(Z), 0)))


def midway(scores, y):
    return scores - (scores[y == 0].mean() + scores[y == 1].mean()) / 2


@pytest.mark.parametrize("d", [5, 100, 300])
def test_ridge(d):
    X, y = planted(60, d)
    training = training_set(X, outcome_of_target(y))
    Z, y = training.Z, training.y
    expected = midway(linear_model.Ridge().fit(Z, 2 * y - 1).predict(Z), y)
    assert decide(Ridge(), training, Z)[:, 0] == pytest.approx(expected)


def test_the_shrunk_model_is_ridge_on_clipped_features():
    training = training_set(*with_outcome("classes", d=3))
    Z, y = training.Z, training.y
    oracle = linear_model.Ridge(80).fit(clipped(Z), 2 * y - 1)
    assert decide(Shrunk(), training, Z)[:, 0] == pytest.approx(
        midway(oracle.predict(clipped(Z)), y)
    )
    assert decide(Shrunk(), training, np.full((1, 3), 1e9)) == pytest.approx(
        decide(Shrunk(), training, Z.max(axis=0, keepdims=True))
    )


@pytest.mark.parametrize("kind", ["classes", "continuous", "survival"])
def test_features_keep_their_own_direction(kind):
    opposed = {Shrunk(): 0, Ridge(): 0}
    for seed in range(10):
        X, outcome = with_outcome(kind, 100, 10, seed)
        X[:, 3:] = X[:, [0]] / X[:, 0].std() + 0.4 * X[:, 3:] / X[:, 3:].std(axis=0)
        training = training_set(X, outcome)
        own = np.sign(training.outcome.residuals[:, 0] @ clipped(training.Z))
        for model in opposed:
            weights = model.fit(training, np.arange(10)).predictor.coefficients
            opposed[model] += np.count_nonzero(np.sign(weights) != own)
    assert opposed[Shrunk()] == 0 and opposed[Ridge()] > 15


def test_a_clear_suppressor_keeps_its_opposed_sign():
    signal, nuisance = np.random.default_rng(0).normal(size=(2, 2000))
    X = np.column_stack([signal + nuisance, nuisance + 0.1 * signal])
    fit = Shrunk().fit(training_set(X, outcome_of_target(signal)), np.arange(2))
    assert np.sign(fit.predictor.coefficients).tolist() == [1, -1]


def test_several_classes_get_linear_discriminants():
    training = training_set(*with_outcome("multiclass", d=4))
    oracle = LinearDiscriminantAnalysis(priors=[1 / 3] * 3).fit(training.Z, training.y)
    called = decide(Ridge(1e-6), training, training.Z).argmax(axis=1)
    assert called.tolist() == oracle.predict(training.Z).tolist()


def test_a_continuous_model_of_lucky_features_claims_next_to_nothing():
    scores = {Shrunk(): [], Ridge(40): []}
    for seed in range(10):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(680, 1000)), random.normal(size=680)
        training = training_set(X[:80], outcome_of_target(y[:80]))
        luckiest = np.argsort(-np.abs(training.y @ training.Z))[:10]
        for model, own in scores.items():
            own.append(r2_score(y[80:], decide(model, training, X[80:], luckiest)))
    assert np.mean(scores[Shrunk()]) > -0.04 > -0.15 > np.mean(scores[Ridge(40)])


@pytest.mark.parametrize("model", [Shrunk(), Ridge(), Quadratic(), KernelRidge()])
@pytest.mark.parametrize("kind", KINDS)
def test_all_sizes_at_once_equal_each_alone(model, kind):
    X, outcome = with_outcome(kind)
    training = training_set(X[:, :-2].copy(), outcome, X[:, -2:] / X[:, -2:].std(axis=0))
    Z, clinical = training.Z, training.rows.clinical
    subsets = [np.array([1]), np.array([0, 1, 7]), np.array([9, 2, 0, 5])]
    together = model.decide_each(
        training, padded(subsets), learner.TestRows(lambda c: Z[:, c], clinical)
    )
    for own, subset in zip(together, subsets, strict=True):
        alone = model.fit(training, subset).decide(Z[:, subset], clinical)
        assert own == pytest.approx(alone, abs=1e-3)


def test_kernel_ridge():
    training = training_set(*with_outcome("classes"))
    Z, target = training.Z, 2 * training.y - 1
    oracle = kernel_ridge.KernelRidge(0.3, kernel="rbf", gamma=0.5 / 24)
    expected = oracle.fit(clipped(Z), target - target.mean()).predict(clipped(Z))
    assert decide(KernelRidge(), training, Z)[:, 0] == pytest.approx(
        midway(expected, training.y), abs=1e-4
    )


@pytest.mark.parametrize(("model", "rows"), [(Quadratic(), 150), (KernelRidge(), 1500)])
def test_features_that_predict_only_together(model, rows):
    X = np.random.default_rng(0).normal(size=(rows + 500, 3))
    y = (X[:, 0] * X[:, 1] > 0).astype(int)
    training = training_set(X[:rows], outcome_of_target(y[:rows]))
    assert roc_auc_score(y[rows:], decide(model, training, X[rows:])) > 0.93
