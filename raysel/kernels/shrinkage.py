"""Ridge fits to many subsets of columns, in which each column keeps its own direction."""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import INT, INT_MATRIX, MATRIX, OUT_MATRIX, REAL, VECTOR, kernel, subroutine

PINNED_SHARE = 0.1  # of the weight that a column would have if all were copies of it
FLAT = 1e-9  # a smaller slope is rounding, and gives its column no direction


@subroutine
def factorise(gram: Floats, penalties: Floats, columns: Ints, pinned: Floats, out: Floats) -> None:
    """The Cholesky factor of the penalised Gram matrix. A pinned column stands apart in it."""
    for a in range(len(columns)):
        for b in range(a + 1):
            value = 0.0 if pinned[a] or pinned[b] else gram[columns[a], columns[b]]
            if a == b:
                value = 1.0 if pinned[a] else value + penalties[columns[a]]
            for c in range(b):
                value -= out[a, c] * out[b, c]
            out[a, b] = np.sqrt(max(value, 1e-12)) if a == b else value / out[b, b]


@subroutine
def substitute(factor: Floats, vector: Floats) -> None:
    """Solve the factorised system, in place."""
    for a in range(len(vector)):
        for b in range(a):
            vector[a] -= factor[a, b] * vector[b]
        vector[a] /= factor[a, a]
    for a in range(len(vector) - 1, -1, -1):
        vector[a] /= factor[a, a]
        for b in range(a):
            vector[b] -= factor[a, b] * vector[a]


@subroutine
def used(subset: Ints) -> Ints:
    """A subset without its padding of -1."""
    size = 0
    for column in subset:
        size += column >= 0
    return subset[:size]


@subroutine
def signed_solve(
    gram: Floats,
    slopes: Floats,
    penalties: Floats,
    columns: Ints,
    signed: int,
    evidence: float,
    factor: Floats,
    pinned: Floats,
    weights: Floats,
) -> None:
    """Fill `weights`, `pinned` (0 where a weight is free) and `factor`, for these columns.

    A column numbered under `signed` whose weight opposes its slope is pinned to a small weight
    in its own direction, unless its squared weight exceeds `evidence` times the inverse's diagonal.
    """
    size = len(columns)
    unit = np.empty(size)
    for a in range(size):
        pinned[a] = 0.0
    for _ in range(size + 1):
        factorise(gram, penalties, columns, pinned, factor)
        for a in range(size):
            weights[a] = pinned[a] if pinned[a] else slopes[columns[a]]
            for b in range(0 if pinned[a] else size):
                weights[a] -= gram[columns[a], columns[b]] * pinned[b]
        substitute(factor, weights)
        settled = True
        for a in range(size):
            column = columns[a]
            if column < signed and abs(slopes[column]) > FLAT and weights[a] * slopes[column] < 0:
                for b in range(size):
                    unit[b] = a == b
                substitute(factor, unit)
                if weights[a] ** 2 < evidence * unit[a]:
                    alike = size * gram[column, column] + penalties[column]
                    pinned[a], settled = PINNED_SHARE * slopes[column] / alike, False
        if settled:
            break


@kernel(MATRIX, VECTOR, VECTOR, INT_MATRIX, INT, REAL, OUT_MATRIX)
def signed_ridges(
    gram: Floats,
    slopes: Floats,
    penalties: Floats,
    subsets: Ints,
    signed: int,
    evidence: float,
    out: Floats,
) -> None:
    """`signed_solve` for each subset, into its row of `out`, which must hold zeros."""
    most = subsets.shape[1]
    factor, pinned = np.empty((most, most)), np.empty(most)
    for s in range(len(subsets)):
        columns = used(subsets[s])
        weights = np.empty(len(columns))
        signed_solve(gram, slopes, penalties, columns, signed, evidence, factor, pinned, weights)
        for a in range(len(columns)):
            out[s, columns[a]] = weights[a]
