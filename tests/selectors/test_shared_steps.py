"""The steps that many selectors share, on awkward inputs, against plain NumPy and SciPy."""

import numpy as np
import pytest
from scipy import linalg
from scipy.spatial.distance import cdist

from raysel.kernels.linear import RidgeSolver
from raysel.kernels.neighbours import nearest
from raysel.kernels.sparse import add_half_scatter
from raysel.outcomes.targets import outcome_of_target
from raysel.selectors.method import ranked
from raysel.selectors.methods.similarity import graphs
from tests.tables import standardised, training_set


def test_ranking_breaks_ties_by_place_and_puts_gaps_last():
    scores = np.array([np.nan, -np.inf, 2, 1e30, -3, 2 + 1e-13, np.inf, 0, -0.0, 1e29, -3])
    assert ranked(scores).order.tolist() == [6, 3, 9, 2, 5, 7, 8, 4, 10, 1, 0]
    counts = np.random.default_rng(0).integers(-50, 50, 5000)
    assert np.array_equal(ranked(counts).order, np.argsort(-counts, kind="stable"))


@pytest.mark.parametrize("seed", range(5))
def test_nearest_with_ties_repeated_patients_and_few_candidates(seed):
    random = np.random.default_rng(seed)
    points, groups = random.integers(3, size=(37, 4)), random.integers(20, size=37)
    exact = cdist(points, points, "sqeuclidean")
    noise = random.normal(size=exact.shape) * 1e-14
    candidates, found = np.flatnonzero(random.random(37) < 0.2), np.empty((37, 7), np.int64)
    nearest(exact + noise + noise.T, groups, candidates, found)
    for row, own in enumerate(found):
        others = sorted((exact[row, j], j) for j in candidates if groups[j] != groups[row])
        assert own.tolist() == ([j for _, j in others] + [row] * 7)[:7]


@pytest.mark.parametrize(
    ("n", "d", "islands"), [(9, 3, 1), (90, 2, 1), (120, 30, 1), (150, 5, 2), (200, 4, 3)]
)
def test_the_embedding_solves_its_eigenproblem(n, d, islands):
    random = np.random.default_rng(n)
    X = random.normal(size=(n, d)) + 20 * random.integers(islands, size=(n, 1))
    training = training_set(X, outcome_of_target(np.arange(n) % 2))
    graph, W = graphs.heat_graph(training, 5), np.zeros((n, n))
    np.put_along_axis(W, graph.neighbours, graph.weights, axis=1)
    W += W.T + 2 * graphs.LEAK * W.mean()
    expected = standardised(linalg.eigh(W, np.diag(W.sum(axis=1)))[1][:, [-2, -3, -4]])
    assert np.abs(graphs.embedding(training, 5, 3)) == pytest.approx(np.abs(expected.T), abs=1e-3)


def test_local_scatter_where_neighbours_run_out():
    Z = np.random.default_rng(0).normal(size=(6, 4))
    members = np.array([[0, 1, 2], [1, 3, 1], [2, 2, 2], [3, 5, 0], [4, 0, 4], [5, 4, 3]])
    half, expected = np.zeros(Z.shape), 0
    add_half_scatter(cdist(Z, Z, "sqeuclidean"), members, Z, half)
    for own in map(np.unique, members):
        centred = Z[own] - Z[own].mean(axis=0)
        expected += centred.T @ np.linalg.solve(centred @ centred.T + np.eye(len(own)), centred)
    assert Z.T @ half + half.T @ Z == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(20, 6), (6, 20), (1, 1), (0, 3)])
def test_ridge_among_the_rows_or_the_columns(shape):
    random = np.random.default_rng(0)
    Z, targets = random.normal(size=shape), random.normal(size=(shape[0], 2))
    penalties = random.uniform(0.1, 2, shape[1])
    expected = np.linalg.solve(Z.T @ Z + np.diag(penalties), Z.T @ targets)
    assert RidgeSolver(Z).weights(targets, penalties) == pytest.approx(expected)
    assert RidgeSolver(Z).weights(targets[:, 0], penalties) == pytest.approx(expected[:, 0])
