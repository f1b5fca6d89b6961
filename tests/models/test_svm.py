"""The compiled solver and subset scorer, held to libsvm."""

from itertools import pairwise

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from raysel.kernels.svm import solve
from raysel.models.predictors import kernel_matrix
from raysel.models.subsets import Scoring, SubsetScorer
from raysel.models.svm import Svm
from raysel.outcomes.targets import outcome_of_target
from tests.tables import planted, standardised, with_outcome

pytestmark = pytest.mark.slow

METRICS = {
    "auc": roc_auc_score,
    "accuracy": lambda y, decisions: accuracy_score(y, decisions > 0),
    "balanced_accuracy": lambda y, decisions: balanced_accuracy_score(y, decisions > 0),
}


def plain_kernel(Z, svm):
    linear = Z @ Z.T / Z.shape[1]
    cubic = (1 + linear) ** 3
    cubic /= np.sqrt(np.outer(cubic.diagonal(), cubic.diagonal()))
    return np.average([linear, cubic, rbf_kernel(Z, gamma=svm.gamma)], 0, svm.weights)


@pytest.mark.parametrize("seed", range(40))
def test_the_solver_reaches_libsvms_solution(seed):
    random = np.random.default_rng(seed)
    X, y = planted(int(random.integers(6, 150)), int(random.integers(3, 9)), seed, random.random())
    Z = standardised(X if seed % 5 else np.sign(standardised(X)))  # some with many equal rows
    weights = [(1, 0, 0), (0, 1, 0), (0, 0, 1), tuple(random.random(3))][seed % 4]
    svm = Svm(
        weights,
        [None, 0.005, 2][seed % 3],
        10 ** random.uniform(-2, 2),
        [None, "balanced"][seed % 7 % 2],
    )
    K, state = kernel_matrix(Z, Z, svm.mix()), np.empty((4, len(y)))
    assert pytest.approx(plain_kernel(Z, svm), abs=2e-5) == K

    intercept = solve(K, svm.costs(y), 1e-5, state)
    K, ours, theirs = K.astype(float), state[2], np.zeros(len(y))
    oracle = SVC(kernel="precomputed", C=svm.C, class_weight=svm.class_weight, tol=1e-5).fit(K, y)
    theirs[oracle.support_] = oracle.dual_coef_[0]
    objectives = [np.abs(a).sum() - a @ K @ a / 2 for a in (ours, theirs)]
    assert objectives[0] == pytest.approx(objectives[1], rel=1e-5)
    assert ours.sum() == pytest.approx(0, abs=1e-8)
    assert np.all((state[0] <= ours) & (ours <= state[1]))
    decisions, expected = K @ ours + intercept, oracle.decision_function(K)
    if not np.any((state[0] < ours) & (ours < state[1])):
        # With no free support vector a range of intercepts is optimal: any must lose no more.
        losses = [
            np.abs(svm.costs(y)) @ (1 - (2 * y - 1) * d).clip(0) for d in (decisions, expected)
        ]
        assert losses[0] == pytest.approx(losses[1], rel=1e-4)
        expected += intercept - oracle.intercept_
    assert decisions == pytest.approx(expected, abs=0.01)


def test_a_hopeless_solve_ends():
    Z, y = np.random.default_rng(0).normal(size=(60, 1)), np.arange(60) % 2
    svm, state = Svm((1, 0, 0), C=1e12), np.empty((4, 60))
    assert np.isfinite(solve(kernel_matrix(Z, Z, svm.mix()), svm.costs(y), 1e-9, state))


def plain_score(scorer, subset, decide):
    y, everyone = scorer.outcome.y, np.arange(len(scorer.outcome.y))
    parts = [everyone[a:b] for a, b in pairwise(scorer.bounds)]
    measure, validation = METRICS[scorer.scoring.metric], scorer.scoring.validation
    Z = scorer.features[list(subset)].T.astype(float)
    if validation in ("multi_supervised", "holdout"):
        trained = [(p, decide(Z, p)) for p in parts[: 1 if validation == "holdout" else None]]
        return min(measure(y[q], d[q]) for p, d in trained for q in parts if q is not p)
    held_out = [decide(Z, np.delete(everyone, p))[p] for p in parts]
    if validation == "loo":
        return measure(y, np.concatenate(held_out))
    return np.mean([measure(y[p], d) for p, d in zip(parts, held_out, strict=True)])


@pytest.mark.parametrize("validation", ["multi_supervised", "holdout", "kfold", "loo"])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier(3)])
def test_scores_equal_a_plain_loop(validation, metric, estimator):
    X, y = planted(70, 6, effect=1)
    svm = Svm((1, 2, 3))
    groups = np.where(np.arange(70) < 30, np.arange(70) // 3, np.arange(70))
    scorer = SubsetScorer(
        standardised(X),
        outcome_of_target(y),
        groups,
        Scoring(validation, metric, 4, svm, estimator),
        0,
    )

    def decide(Z, train):
        if estimator:
            return estimator.fit(Z[train], scorer.outcome.y[train]).predict_proba(Z)[:, 1] - 0.5
        K, costs = plain_kernel(Z, svm)[:, train], np.abs(scorer.costs[train])
        fitted = SVC(kernel="precomputed", tol=1e-6).fit(K[train], scorer.outcome.y[train], costs)
        return fitted.decision_function(K)

    subsets = [(0,), (0, 2, 5)]
    expected = [plain_score(scorer, subset, decide) for subset in subsets]
    assert scorer(subsets) == pytest.approx(expected, abs=0.011)
    part = np.searchsorted(scorer.bounds, np.arange(70), side="right")
    assert len({*zip(groups[scorer.rows], part, strict=True)}) == len(set(groups))


def test_small_classes_get_fewer_parts():
    Z, y = standardised(planted(40, 3)[0]), (np.arange(40) < 3).astype(int)
    for validation, parts in (("kfold", 3), ("multi_supervised", 2)):
        scorer = SubsetScorer(Z, outcome_of_target(y), np.arange(40), Scoring(validation), 0)
        assert len(scorer.bounds) == parts + 1
        assert 0 <= scorer([(0, 1)])[0] <= 1


@pytest.mark.parametrize("validation", ["multi_supervised", "holdout", "kfold", "loo"])
@pytest.mark.parametrize("kind", ["continuous", "survival", "multiclass"])
def test_other_outcomes_are_scored_by_kernel_ridge_and_their_own_metric(validation, kind):
    X, outcome = with_outcome(kind, 60, 4)
    svm = Svm((1, 0, 3))
    scorer = SubsetScorer(standardised(X), outcome, np.arange(60), Scoring(validation, svm=svm), 0)
    K, everyone = plain_kernel(scorer.features[:3].T.astype(float), svm), np.arange(60)
    parts = [everyone[a:b] for a, b in pairwise(scorer.bounds)]

    def decide(train):
        model = KernelRidge(2, kernel="precomputed")
        fitted = model.fit(K[train][:, train], scorer.outcome.residuals[train])
        return (
            fitted.predict(K[:, train]).reshape(60, -1) + (kind == "continuous") * outcome.y.mean()
        )

    def measure(rows, decisions):
        return max(scorer.outcome.take(rows).scores(decisions[None, rows])[0][0], -0.99)

    if validation in ("multi_supervised", "holdout"):
        trained = parts[: 1 if validation == "holdout" else None]
        expected = min(measure(q, decide(p)) for p in trained for q in parts if q is not p)
    else:
        held_out = np.concatenate([decide(np.delete(everyone, p))[p] for p in parts])
        pools = [everyone] if validation == "loo" else parts
        expected = np.mean([measure(pool, held_out) for pool in pools])
    assert scorer([(0, 1, 2)])[0] == pytest.approx(expected, abs=0.005)
