"""The loops of the stable signature. `correlations` is the lower triangle of the columns'."""

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels.jit import (
    INTS,
    MATRIX,
    OUT_INTS,
    OUT_VECTOR,
    REAL,
    SINGLE_MATRIX,
    kernel,
    subroutine,
)

TIE = 1 + 1e-5  # worths this close count as equal, and the earlier column wins
BARRED = 1e-100  # what is left of a near-copy's worth, so that it is taken only if nothing else is


@kernel(SINGLE_MATRIX, OUT_VECTOR, OUT_VECTOR)
def closeness(correlations: Singles, earlier: Floats, total: Floats) -> None:
    """For each column's r^10 with others: the largest with an earlier one, and their sum."""
    for j in range(len(correlations)):
        row, largest, summed = correlations[j], np.int64(0), 1.0
        for other in range(j):
            square = np.float64(row[other]) ** 2
            power = square * (square * square) ** 2
            summed += power
            total[other] += power
            # Positive numbers sort as their bits do, and SIMD has an integer maximum.
            largest = max(largest, np.float64(power).view(np.int64))
        earlier[j], total[j] = np.int64(largest).view(np.float64), summed


@subroutine
def _unit_ranks(Z: Floats, column: int, out: Floats) -> None:
    """A column's centred ranks, of length 1. With SIMD, counting beats sorting a few thousand."""
    values, square = np.empty(len(Z)), 1e-300
    for i in range(len(Z)):
        values[i] = Z[i, column]
    for i in range(len(Z)):
        candidate, lead = values[i], np.int64(0)
        for other in range(len(Z)):
            lead += np.int64(candidate > values[other]) - np.int64(candidate < values[other])
        out[i] = lead
        square += lead * lead
    scale = 1 / np.sqrt(square)
    for i in range(len(Z)):
        out[i] *= scale


@subroutine
def _worthiest(worth: Floats) -> int:
    best, bar = 0, -1.0
    for j in range(len(worth)):
        if worth[j] > bar:
            best, bar = j, worth[j] * TIE
    return best


@subroutine
def _repeats(ranks: Floats, column: Floats, banned: float) -> bool:
    for pick in range(len(ranks)):
        correlation = 0.0
        for i in range(len(column)):
            correlation += ranks[pick, i] * column[i]
        if abs(correlation) >= banned:
            return True
    return False


@kernel(MATRIX, MATRIX, SINGLE_MATRIX, MATRIX, INTS, REAL, REAL, OUT_INTS)
def pick(
    merits: Floats,
    slopes: Floats,
    correlations: Singles,
    measured: Floats,
    columns: Ints,
    banned: float,
    overlap: float,
    order: Ints,
) -> None:
    """Pick by merit, times the share of a column's slope that a ridge fit to earlier picks leaves.

    `merits` and `slopes` have a row for each column of the outcome's residuals. `overlap` is 0 to
    leave that share out. A rank correlation of `banned` among `measured`'s `columns` bars a copy.
    """
    (targets, d), count = merits.shape, len(order)
    factor, ranks = np.empty((count, d)), np.empty((count, len(measured)))
    explained, standing, worth = np.zeros((targets, d)), np.ones(d), np.empty(d)
    for step in range(count):
        for j in range(d):
            worth[j] = 0.0
        for t in range(targets):
            for j in range(d):
                left = 1 - overlap * explained[t, j] / (slopes[t, j] if slopes[t, j] else 1.0)
                left = 1e-3 if left < 1e-3 else (2.0 if left > 2 else left)
                worth[j] += standing[j] * (merits[t, j] * left) ** 2
        while True:  # only a column that comes to the top is ever ranked
            best = _worthiest(worth)
            _unit_ranks(measured, columns[best], ranks[step])
            if standing[best] == BARRED or not _repeats(ranks[:step], ranks[step], banned):
                break
            standing[best] = BARRED
            worth[best] *= BARRED
        order[step], standing[best] = best, -np.inf

        # The fit grows by one column of the Cholesky factor of the correlations plus 1.
        new = factor[step]
        for j in range(d):
            new[j] = correlations[max(j, best), min(j, best)]
        for earlier in range(step):
            weight, row = factor[earlier, best], factor[earlier]
            for j in range(d):
                new[j] -= weight * row[j]
        scale = 1 / np.sqrt(new[best] + 1)
        for j in range(d):
            new[j] *= scale
        for t in range(targets):
            weight = (slopes[t, best] - explained[t, best]) * scale
            for j in range(d):
                explained[t, j] += weight * new[j]
