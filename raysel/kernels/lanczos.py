"""The smoothest functions on a sparse graph, by Lanczos's method."""

import numpy as np
from scipy.linalg import lapack

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import (
    INT,
    INT_MATRIX,
    MATRIX,
    OUT_MATRIX,
    OUT_VECTOR,
    VECTOR,
    kernel,
    subroutine,
)
from raysel.kernels.neighbours import add_graph_product

FIRST_STEPS, GROWTH = 48, 1.3
TOLERANCE = 1e-8  # of a vector's residual
MOST_DRIFT = 1e5  # the factor by which rounding errors may grow before they are taken out


@subroutine
def orthonormalise(basis: Floats, row: int, reach: int) -> float:
    """Against the `reach` rows before it. Returns the length that was left."""
    vector = basis[row]
    for earlier in range(row - 1, row - 1 - reach, -1):
        other, overlap = basis[earlier], 0.0
        for i in range(len(vector)):
            overlap += other[i] * vector[i]
        for i in range(len(vector)):
            vector[i] -= overlap * other[i]
    square = 1e-300
    for i in range(len(vector)):
        square += vector[i] ** 2
    scale = 1 / np.sqrt(square)
    for i in range(len(vector)):
        vector[i] *= scale
    return float(1 / scale)


@kernel(INT_MATRIX, MATRIX, VECTOR, INT, INT, OUT_MATRIX, OUT_VECTOR, OUT_VECTOR)
def _extend(
    neighbours: Ints,
    weights: Floats,
    leaks: Floats,
    start: int,
    stop: int,
    basis: Floats,
    diagonal: Floats,
    beside: Floats,
) -> None:
    """Steps `start` to `stop` for A + A' + leaks leaks'. Row 0 of the basis is kept out of them."""
    n, drift, cleanings = len(leaks), 1.0, 2
    for step in range(start, stop):
        vector, product = basis[step + 1], basis[step + 2]
        if step == 0 or beside[step - 1] < TOLERANCE:  # begin anew, from something irregular
            for i in range(n):
                vector[i] = ((i + 1) * (i + step + 2) * 0.6180339887498949) % 1 - 0.5
            for _ in range(2):
                orthonormalise(basis, step + 1, step + 1)
        leaked = 0.0
        for i in range(n):
            leaked += leaks[i] * vector[i]
        for i in range(n):
            product[i] = leaked * leaks[i]
        add_graph_product(neighbours, weights, vector, product)
        along = 0.0
        for i in range(n):
            along += vector[i] * product[i]
        diagonal[step], beside[step] = along, orthonormalise(basis, step + 2, 2)
        # Two rows suffice but for rounding, which a step magnifies by at most this much. Cleaning
        # two vectors in a row starts that afresh (Grcar 1981).
        drift *= 2 / beside[step]
        if drift > MOST_DRIFT:
            drift, cleanings = 1.0, 2
        if cleanings:
            beside[step] *= orthonormalise(basis, step + 2, step + 2)
            cleanings -= 1


def leading_eigenvectors(
    neighbours: Ints, weights: Floats, leaks: Floats, known: Floats, count: int
) -> Floats:
    """Of A + A' + leaks leaks', as rows, largest first, after the `known` one.

    A holds `weights` at `neighbours`.
    """
    n = len(known)
    basis, (diagonal, beside) = np.empty((n + 1, n)), np.empty((2, n))
    basis[0] = known / np.linalg.norm(known)
    done, steps = 0, min(max(FIRST_STEPS, 2 * count), n - 1)
    while True:
        _extend(neighbours, weights, leaks, done, steps, basis, diagonal, beside)
        highest = 2, 0.0, 0.0, steps - count + 1, steps
        vectors = lapack.dstemr(diagonal[:steps], beside[:steps].copy(), *highest)[2][:, :count]
        if steps == n - 1 or beside[steps - 1] * np.abs(vectors[-1]).max() < TOLERANCE:
            return np.asarray(vectors.T[::-1] @ basis[1 : steps + 1])
        done, steps = steps, min(int(GROWTH * steps), n - 1)
