"""The steps that NDFS and UDFS repeat."""

import numpy as np

from raysel.arrays import Floats
from raysel.kernels.jit import MATRIX, OUT_MATRIX, OUT_VECTOR, REAL, kernel

SMOOTHING = 1e-10  # keeps a vanishing row's weight finite, and its rank defined


@kernel(MATRIX, REAL, OUT_VECTOR)
def reweigh(W: Floats, strength: float, penalties: Floats) -> float:
    """Set the ridge penalties that stand in for the l2,1 penalty, and return that penalty."""
    total = 0.0
    for j in range(len(W)):
        square = SMOOTHING
        for c in range(W.shape[1]):
            square += W[j, c] ** 2
        norm = np.sqrt(square)
        total += norm
        penalties[j] = strength / (2 * norm)
    return strength * total


@kernel(OUT_MATRIX, MATRIX, MATRIX, REAL)
def update_clusters(F: Floats, fitted: Floats, WF: Floats, gamma: float) -> float:
    """NDFS's multiplicative step on F. Returns the graph and regression terms before it.

    `WF` is the product of the normalised graph and F.
    """
    n, clusters = F.shape
    overlap, pull = np.empty((clusters, clusters)), np.empty(clusters)
    for a in range(clusters):
        for b in range(clusters):
            overlap[a, b] = 0.0
            for i in range(n):
                overlap[a, b] += F[i, a] * F[i, b]
    objective = 0.0
    for i in range(n):
        for a in range(clusters):
            rough, error = F[i, a] - WF[i, a], F[i, a] - fitted[i, a]
            objective += F[i, a] * rough + error * error
            pull[a] = rough + error
            for b in range(clusters):
                pull[a] += gamma * F[i, b] * overlap[b, a]
        for a in range(clusters):
            # Splitting a negative pull off keeps F non-negative; the floor keeps it normal.
            ratio = (gamma * F[i, a] + max(-pull[a], 0.0)) / (abs(pull[a]) + 1e-300)
            F[i, a] = max(F[i, a] * ratio, 1e-100)
    for a in range(clusters):
        square = 0.0
        for i in range(n):
            square += F[i, a] ** 2
        for i in range(n):
            F[i, a] /= np.sqrt(square)
    return objective


@kernel(MATRIX, OUT_MATRIX)
def inverse_iteration(factor: Floats, vectors: Floats) -> None:
    """Move orthonormal rows towards the lowest eigenvectors of L L', given its factor L."""
    d = len(factor)
    for c in range(len(vectors)):
        vector = vectors[c]
        for a in range(d):
            value, row = vector[a], factor[a]
            for b in range(a):
                value -= row[b] * vector[b]
            vector[a] = value / row[a]
        for a in range(d - 1, -1, -1):
            row = factor[a]
            value = vector[a] = vector[a] / row[a]
            for b in range(a):
                vector[b] -= value * row[b]
        for other in range(c + 1):
            overlap = 0.0
            for a in range(d):
                overlap += vector[a] * vectors[other, a]
            for a in range(d):
                if other < c:
                    vector[a] -= overlap * vectors[other, a]
                else:
                    vector[a] /= np.sqrt(overlap)
