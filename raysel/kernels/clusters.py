"""The loops of NDFS. Cluster indicators and weights have a row for each cluster."""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import (
    INT,
    INT_MATRIX,
    MATRIX,
    OUT_INTS,
    OUT_MATRIX,
    OUT_VECTOR,
    REAL,
    kernel,
    subroutine,
)
from raysel.kernels.linear import ridge_weights
from raysel.kernels.neighbours import add_graph_product
from raysel.kernels.sparse import reweigh

ORTHOGONALITY = 1e8
MOST_MOVES = 100


@kernel(MATRIX, INT, OUT_INTS)
def k_means(points: Floats, clusters: int, labels: Ints) -> None:
    """Lloyd's steps, from these labels."""
    n, dimensions = points.shape
    for _ in range(MOST_MOVES):
        sums, counts, moved = np.zeros((clusters, dimensions)), np.zeros(clusters), False
        for i in range(n):
            counts[labels[i]] += 1
            for a in range(dimensions):
                sums[labels[i], a] += points[i, a]
        for i in range(n):
            least, before = np.inf, labels[i]
            for cluster in range(clusters):
                distance, share = 0.0, 1 / max(counts[cluster], 1)
                for a in range(dimensions):
                    distance += (points[i, a] - sums[cluster, a] * share) ** 2
                if distance < least:
                    least, labels[i] = distance, cluster
            moved |= labels[i] != before
        if not moved:
            break


@subroutine
def _update(F: Floats, pulls: Floats) -> None:
    """The multiplicative step on F, given the gradient of the graph and regression terms."""
    clusters, n = F.shape
    for a in range(clusters):
        for b in range(clusters):
            overlap = 0.0
            for i in range(n):
                overlap += F[a, i] * F[b, i]
            for i in range(n):
                pulls[a, i] += ORTHOGONALITY * overlap * F[b, i]
    for a in range(clusters):
        square = 0.0
        for i in range(n):
            # Splitting a negative pull off keeps F non-negative; the floor keeps it normal.
            pull = pulls[a, i]
            value = F[a, i] * (ORTHOGONALITY * F[a, i] + (abs(pull) - pull) / 2)
            value /= abs(pull) + 1e-300
            F[a, i] = value if value > 1e-100 else 1e-100
            square += F[a, i] ** 2
        scale = 1 / np.sqrt(square)
        for i in range(n):
            F[a, i] *= scale


@kernel(
    MATRIX, MATRIX, INT_MATRIX, MATRIX, REAL, REAL, INT, REAL, OUT_MATRIX, OUT_MATRIX, OUT_VECTOR
)
def fit_clusters(
    Z: Floats,
    gram: Floats,
    neighbours: Ints,
    weights: Floats,
    beta: float,
    tol: float,
    most: int,
    objective: float,
    F: Floats,
    W: Floats,
    penalties: Floats,
) -> tuple[int, float, bool]:
    """Go on from `objective`. Returns the iterations done, the objective and whether it settled.

    `neighbours` and `weights` are of the normalised graph, and `gram` is as `ridge_weights` has it.
    """
    pulls, fitted = np.empty(F.shape), np.empty(len(Z))
    for iteration in range(most):
        ridge_weights(Z, gram, penalties, F, W)
        previous, objective = objective, reweigh(W, beta, penalties)
        for cluster in range(len(F)):
            indicator, pull = F[cluster], pulls[cluster]
            for i in range(len(Z)):
                pull[i] = 0.0
            add_graph_product(neighbours, weights, indicator, pull)
            np.dot(Z, W[cluster], fitted)
            for i in range(len(Z)):
                rough, error = indicator[i] - pull[i], indicator[i] - fitted[i]
                objective += indicator[i] * rough + error * error
                pull[i] = rough + error
        _update(F, pulls)
        if abs(previous - objective) < tol * objective:
            return iteration + 1, objective, True
    return most, objective, False
