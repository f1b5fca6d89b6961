"""The sparse regressions against scikit-learn, or a general optimiser on their objectives."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from sklearn.linear_model import MultiTaskLasso

import raysel
from raysel import selectors as S
from raysel.selectors.methods.sparse.structure import edges_of, tree_of
from tests.tables import planted, standardised, training_set, with_outcome

X, Y = planted(60, 12, effect=0.8)
Z, TARGET = standardised(X), standardised(Y)
STRENGTH = 0.25 * np.abs(TARGET @ Z / 60).max()
CLASSES = np.where(np.arange(60) < 15, 2, Y)
INDICATORS = np.eye(3)[CLASSES]
NAMES = [
    f"{image}_{family}_{feature}"
    for image in ("original", "wavelet-LH", "log-sigma-1-0-mm-3D")
    for family in ("glcm", "firstorder")
    for feature in "AB"
]


def length(values, axis=None):
    return np.sqrt(np.square(values).sum(axis=axis) + 1e-11)


def minimum(objective, size):
    return optimize.minimize(objective, np.zeros(size), jac="cs", options={"gtol": 1e-7}).x


def squares(w):
    return np.mean((TARGET - Z @ w) ** 2) / 2


def centred(indicators):
    errors = indicators - indicators.mean(axis=0)
    return errors / np.sqrt(np.square(errors).sum(axis=1).mean())


def test_least_squares_on_more_columns_than_enter_at_once():
    wide = planted(60, 200)[0]
    targets = centred(INDICATORS)
    strength = 0.25 * length(targets.T @ standardised(wide) / 60, 0).max()
    oracle = MultiTaskLasso(strength, tol=1e-9).fit(standardised(wide), targets)
    found = S.LeastSquaresL21().fit(wide, CLASSES).scores_.clip(0)
    assert found == pytest.approx(length(oracle.coef_, 0), abs=1e-3)


def test_logistic():
    strength = 0.25 * length((INDICATORS - INDICATORS.mean(axis=0)).T @ Z / 60, 0).max()

    def objective(values):
        W = values.reshape(13, 3)
        logits = Z @ W[:12] + W[12]
        loss = (np.log(1 + np.exp(logits)) - INDICATORS * logits).sum() / 60
        return loss + strength * length(W[:12], 1).sum()

    expected = length(minimum(objective, 39).reshape(13, 3)[:12], 1)
    assert S.LogisticL21().fit(X, CLASSES).scores_.clip(0) == pytest.approx(expected, abs=2e-3)


def test_logistic_on_more_columns_than_enter_at_once():
    wide, y = planted(60, 200)
    # The variables are each weight's positive and negative part, and the intercept's.
    design = np.column_stack([standardised(wide), np.ones(60)])
    signed = np.hstack([design, -design])
    costs = 0.1 * np.abs((y - y.mean()) @ design).max() * np.tile(np.arange(201) < 200, 2)

    def objective(parts):
        logits = signed @ parts
        value = np.logaddexp(0, logits).sum() - y @ logits + costs @ parts
        return value, (special.expit(logits) - y) @ signed + costs

    best = optimize.minimize(objective, np.zeros(402), jac=True, bounds=[(0, None)] * 402, tol=0).x
    found = S.LogisticL21(penalty=0.1).fit(wide, y).scores_.clip(0)
    assert found == pytest.approx(best[:200] + best[201:-1], abs=2e-3)


def test_copies_of_a_column_share_its_weight_equally():
    alone = S.LeastSquaresL21().fit(X, Y).scores_.clip(0)
    shared = S.LeastSquaresL21().fit(np.tile(X, 40), Y).scores_.clip(0)
    assert shared == pytest.approx(np.tile(alone, 40) / 40, abs=1e-4)


@pytest.mark.parametrize(("rounded", "tolerance"), [(0.05, 1e-3), (0, 1e-2)])
def test_rfs_against_the_papers_reweighting(rounded, tolerance):
    targets = centred(INDICATORS)
    strength = 0.25 * length(Z.T @ (targets / length(targets, 1)[:, None]), 1).max()
    rows, columns = np.ones(60), np.ones(12)
    for _ in range(2000):
        W = np.linalg.solve((Z.T / rows) @ Z + np.diag(strength / columns), (Z.T / rows) @ targets)
        rows, columns = length(targets - Z @ W, 1).clip(rounded), length(W, 1)
    assert S.RFS().fit(X, CLASSES).scores_.clip(0) == pytest.approx(columns, abs=tolerance)


@pytest.mark.parametrize(("name", "sizes"), [("GroupFS", [2]), ("TreeFS", [2, 4])])
def test_groups_and_trees_from_pyradiomics_names(name, sizes):
    def objective(w):
        levels = [size**0.5 * length(w.reshape(-1, size), 1).sum() for size in sizes]
        return squares(w) + STRENGTH * (length(w[None], 0).sum() + np.mean(levels)) / 2

    found = getattr(S, name)().fit(pd.DataFrame(X, columns=NAMES), Y).scores_
    assert found.clip(0) == pytest.approx(np.abs(minimum(objective, 12)), abs=2e-3)
    given = {f"x{j}": (j // 4, j // 2) for j in range(12)}
    assert getattr(S, name)(structure=given).fit(X, Y).scores_ == pytest.approx(found)


def test_graph_as_a_quadratic_programme():
    # The variables are each weight's positive and negative part, and each edge's larger end.
    edges = [(j, j + 4) for j in range(8)]
    ends = np.eye(12)[np.ravel(edges)]
    above_ends = np.hstack([-ends, -ends, np.eye(8).repeat(2, axis=0)])
    costs = STRENGTH * np.append(np.full(24, 0.8), np.full(8, 0.2 / (16 / 12)))
    best = optimize.minimize(
        lambda v: squares(v[:12] - v[12:24]) + costs @ v,
        np.zeros(32),
        bounds=[(0, None)] * 32,
        constraints=optimize.LinearConstraint(above_ends, 0),
        tol=1e-12,
    ).x
    found = S.GraphFS().fit(pd.DataFrame(X, columns=NAMES), Y).scores_
    assert found.clip(0) == pytest.approx(best[:12] + best[12:24], abs=1e-3)
    given = {f"x{a}": [f"x{b}"] for a, b in edges}
    assert S.GraphFS(structure=given).fit(X, Y).scores_ == pytest.approx(found, abs=2e-4)


def test_structure_from_correlations():
    hidden, outcome = with_outcome("classes", 400, 6)
    block = np.arange(18) % 6
    noise = np.random.default_rng(1).normal(size=(400, 18))
    training = training_set((standardised(hidden)[:, block] + 0.3 * noise).copy(), outcome)
    groups = tree_of(training, "auto")[0]
    assert np.array_equal(groups[:, None] == groups, block[:, None] == block)
    linked = block[edges_of(training, "auto")]
    assert len(linked) == 6 * special.comb(3, 2) and (linked[:, 0] == linked[:, 1]).all()


@pytest.mark.parametrize("structure", ["names", {"age": 1}])
def test_a_structure_that_fits_no_column_is_refused(structure):
    with pytest.raises(raysel.InputError, match="structure"):
        S.GroupFS(structure=structure).fit(X, Y)
