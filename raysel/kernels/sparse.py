"""The steps that UDFS repeats, one of them with NDFS. Weights have a row for each direction."""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import (
    INT,
    INT_MATRIX,
    MATRIX,
    OUT_MATRIX,
    OUT_VECTOR,
    REAL,
    VECTOR,
    kernel,
    subroutine,
)
from raysel.kernels.lanczos import orthonormalise
from raysel.kernels.lapack import cholesky, solve_factorised

SMOOTHING = 1e-10  # keeps a vanishing column's weight finite, and its rank defined


@kernel(MATRIX, REAL, OUT_VECTOR)
def reweigh(W: Floats, strength: float, penalties: Floats) -> float:
    """Set the ridge penalties that stand in for the l2,1 penalty, and return that penalty."""
    total = 0.0
    for j in range(len(penalties)):
        penalties[j] = SMOOTHING
    for direction in range(len(W)):
        for j in range(len(penalties)):
            penalties[j] += W[direction, j] ** 2
    for j in range(len(penalties)):
        norm = np.sqrt(penalties[j])
        total += norm
        penalties[j] = strength / (2 * norm)
    return strength * total


@kernel(MATRIX, MATRIX)
def spread_along(scatter: Floats, vectors: Floats) -> float:
    """The sum of v' scatter v over the rows v."""
    total, product = 0.0, np.empty(len(scatter))
    for vector in range(len(vectors)):
        np.dot(scatter, vectors[vector], product)
        for a in range(len(scatter)):
            total += product[a] * vectors[vector, a]
    return total


@kernel(MATRIX, VECTOR, INT, OUT_MATRIX)
def inverse_iteration(matrix: Floats, diagonal: Floats, steps: int, vectors: Floats) -> bool:
    """Move orthonormal rows towards the lowest eigenvectors of (matrix + diag).

    False, with nothing moved, unless that sum is positive definite.
    """
    factor = np.empty(matrix.shape)
    if not cholesky(matrix, diagonal, factor):
        return False
    for _ in range(steps):
        for row in range(len(vectors)):
            solve_factorised(factor, vectors[row])
            orthonormalise(vectors, row, row)
    return True


@subroutine
def _local_scatters(distances: Floats, members: Ints) -> Floats:
    """H (G + I)^-1 H for each neighbourhood, with G its centred Gram matrix.

    The neighbourhoods lie along the last axis, where SIMD runs across them.
    """
    n, width = members.shape
    blocks, present = np.empty((width, width, n)), np.empty((width, n))
    means, grand, sizes, factors = np.zeros((width, n)), np.zeros(n), np.zeros(n), np.empty(n)
    for i in range(n):
        for a in range(width):
            present[a, i] = a == 0 or members[i, a] != i
            sizes[i] += present[a, i]
            for b in range(a + 1):
                blocks[a, b, i] = blocks[b, a, i] = distances[members[i, a], members[i, b]]
    for a in range(width):
        for b in range(width):
            for i in range(n):
                share = blocks[a, b, i] * present[b, i] / sizes[i]
                means[a, i] += share
                grand[i] += share * present[a, i] / sizes[i]
    for a in range(width):
        for b in range(width):
            for i in range(n):
                product = (means[a, i] + means[b, i] - grand[i] - blocks[a, b, i]) / 2
                blocks[a, b, i] = product * present[a, i] * present[b, i] + (a == b)
    for a in range(width):  # Gauss-Jordan inversion in place
        for i in range(n):
            factors[i], blocks[a, a, i] = 1 / blocks[a, a, i], 1.0
        for b in range(width):
            for i in range(n):
                blocks[a, b, i] *= factors[i]
        for other in range(width):
            for i in range(n if other != a else 0):
                factors[i], blocks[other, a, i] = blocks[other, a, i], 0.0
            for b in range(width if other != a else 0):
                for i in range(n):
                    blocks[other, b, i] -= factors[i] * blocks[a, b, i]
    for a in range(width):
        for b in range(width):
            for i in range(n):
                value = blocks[a, b, i] - 1 / sizes[i]
                blocks[a, b, i] = value * present[a, i] * present[b, i]
    return blocks


@kernel(MATRIX, INT_MATRIX, MATRIX, OUT_MATRIX)
def add_half_scatter(distances: Floats, members: Ints, Z: Floats, out: Floats) -> None:
    """Add T Z, where T + T' sums the neighbourhoods' scatters. Each begins with its own row."""
    blocks = _local_scatters(distances, members)
    for i in range(len(members)):
        for a in range(members.shape[1]):
            sums, member_row, half = out[members[i, a]], Z[members[i, a]], blocks[a, a, i] / 2
            for f in range(len(sums)):
                sums[f] += half * member_row[f]
            for b in range(a):
                other, weight = Z[members[i, b]], blocks[a, b, i]
                for f in range(len(sums)):
                    sums[f] += weight * other[f]
