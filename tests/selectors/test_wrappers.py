"""Searches and steps, written plainly over scikit-learn's models, on the scorer's own parts."""

from collections import Counter
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from raysel import selectors as S
from raysel.models.subsets import SubsetScorer
from tests.tables import planted, with_target


@pytest.fixture
def inner(monkeypatch):
    """Fits a selector, and gives its pool, its outcome, its parts and where the pool lies in X."""
    scorers, start = [], SubsetScorer.__init__
    monkeypatch.setattr(SubsetScorer, "__init__", lambda *a: scorers.append(a[0]) or start(*a))

    def fit(selector, X, y):
        selector.fit(X, y)
        Z, bounds = scorers[0].features.T.astype(float), scorers[0].bounds
        columns = S.Lasso(Z.shape[1]).fit(X, y).order_[: Z.shape[1]]
        return Z, scorers[0].outcome.y, np.split(np.arange(len(Z)), bounds[1:-1]), columns

    return fit


def auc(decisions, y):
    return (
        np.sign(np.subtract.outer(*(decisions[y == c].round(9) for c in (1, 0)))).mean() / 2 + 0.5
    )


def svm(Z, y, train, test):
    balanced = dict(enumerate(len(y) / (2 * np.bincount(y))))
    model = SVC(gamma="auto", class_weight=balanced).fit(Z[train], y[train])
    return auc(model.decision_function(Z[test]), y[test])


def tree(Z, y, train, test):
    if y.dtype.kind == "f":
        model = DecisionTreeRegressor(max_depth=2, random_state=0).fit(Z[train], y[train])
        return model.score(Z[test], y[test])
    model = DecisionTreeClassifier(max_depth=2, class_weight="balanced", random_state=0)
    return auc(model.fit(Z[train], y[train]).predict_proba(Z[test])[:, 1], y[test])


@pytest.mark.parametrize("direction", ["Forward", "Backward"])
@pytest.mark.parametrize(
    ("model", "kind"), [(svm, "classes"), (tree, "classes"), (tree, "continuous")]
)
def test_steps(inner, direction, model, kind):
    name, options = ("SVM", {}) if model is svm else ("DecisionTree", {"max_depth": 2})
    selector = getattr(S, name + direction)(6, pool=6, **options)
    Z, y, parts, columns = inner(selector, *with_target(kind, 200, 9, effect=0.8))

    def score(subset):
        others = (np.delete(np.arange(len(y)), part) for part in parts)
        own = Z[:, sorted(subset)]
        return round(np.mean([model(own, y, *rows) for rows in zip(others, parts, strict=True)]), 7)

    left, moved = set(range(6)), []
    while left:
        if direction == "Forward":
            moved.append(max(sorted(left), key=lambda j: score({*moved, j})))
        else:
            moved.insert(0, max(sorted(left)[::-1], key=lambda j: score(left - {j} or left)))
        left -= {*moved}
    assert selector.order_[:6].tolist() == columns[moved].tolist()


@pytest.mark.parametrize("seed", range(2))
def test_frequency_iteration(inner, seed):
    search = S.FrequencyIteration(4, pool=10, shard_sizes=(4,), deals=1, unions=3)
    Z, y, parts, columns = inner(search, *planted(120, 20, seed, effect=0.7))

    @cache
    def score(subset):
        own = Z[:, list(subset)]
        K = (own @ own.T / len(subset) + 3 * rbf_kernel(own)) / 4
        machine, found = SVC(kernel="precomputed", class_weight="balanced"), []
        for train, test in permutations(parts, 2):
            machine.fit(K[train][:, train], y[train])
            found.append(auc(machine.decision_function(K[test][:, train]), y[test]))
        return round(min(found), 9)

    def rank(subset):
        return -score(subset), len(subset), subset

    def winner(living):
        met = list(living)
        while len(living) > 1:
            unions = [(tuple(sorted({*a, *b})), a, b) for a, b in combinations(living, 2)]
            better = {u for u, a, b in unions if len(u) <= 4 and score(u) > max(score(a), score(b))}
            frequency.update(feature for union in better for feature in union)
            living = sorted(better, key=rank)[:3]
            met += living
        return min(met, key=rank)

    candidates, frequency, path = [(j,) for j in range(10)], Counter(), []
    while len(candidates) > 1:
        count = -(-len(candidates) // 4)
        winners = [winner(candidates[start::count]) for start in range(count)]
        candidates = sorted(winners, key=lambda w: (-sum(frequency[f] for f in w), rank(w)))
        path += winners
    for feature in sorted(range(10), key=lambda f: -frequency[f]):
        larger = tuple(sorted({*path[-1], feature}))
        if len(larger) <= 4 and score(larger) > score(path[-1]):
            path.append(larger)
    path.append(path[-1])
    assert [step.columns for step in search.path_] == [tuple(columns[list(s)]) for s in path]
    # The solvers' tolerances may turn one pair of the 384.
    assert [step.score for step in search.path_] == pytest.approx([*map(score, path)], abs=3e-3)
