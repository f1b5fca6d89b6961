"""Passes over a table's columns."""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import (
    INT,
    INT_MATRIX,
    INTS,
    MATRIX,
    OUT_INTS,
    OUT_MATRIX,
    OUT_VECTOR,
    VECTOR,
    kernel,
    subroutine,
)


@kernel(MATRIX, INTS, INTS, MATRIX, OUT_MATRIX, OUT_MATRIX)
def class_sums(
    X: Floats, rows: Ints, y: Ints, origins: Floats, sums: Floats, squares: Floats
) -> None:
    """Add each row's offsets from its class's origin, and their squares, to that class's."""
    for i in range(len(rows)):
        row, origin, total, square = X[rows[i]], origins[y[i]], sums[y[i]], squares[y[i]]
        for j in range(len(row)):
            offset = row[j] - origin[j]
            total[j] += offset
            square[j] += offset * offset


@kernel(MATRIX, INTS, INTS, VECTOR, VECTOR, VECTOR, OUT_MATRIX)
def standardize(
    X: Floats, rows: Ints, columns: Ints, fill: Floats, mean: Floats, deviation: Floats, out: Floats
) -> None:
    scale = np.empty(len(columns))
    unbroken = True  # a run of columns can be read with SIMD
    for j in range(len(columns)):
        scale[j] = 1 / deviation[j]
        unbroken &= columns[j] == j
    for i in range(len(rows)):
        row, target = X[rows[i]], out[i]
        for j in range(len(columns)):
            value = row[j] if unbroken else row[np.uint64(columns[j])]
            target[j] = ((fill[j] if np.isnan(value) else value) - mean[j]) * scale[j]


@subroutine
def _clipped(value: float, low: float, high: float) -> float:
    return low if value < low else (high if value > high else value)


@kernel(MATRIX, VECTOR, VECTOR, VECTOR, VECTOR, OUT_MATRIX)
def clip_columns(
    Z: Floats, low: Floats, high: Floats, mean: Floats, deviation: Floats, out: Floats
) -> None:
    for i in range(len(Z)):
        for j in range(len(low)):
            out[i, j] = (_clipped(Z[i, j], low[j], high[j]) - mean[j]) / deviation[j]


@kernel(OUT_MATRIX, MATRIX, INT, OUT_MATRIX)
def clip_rows(rows: Floats, rising: Floats, cut: int, statistics: Floats) -> None:
    """Clip `cut` values at each end of each row, and standardise it.

    The rows of `statistics` become the lower and upper bounds, the means and the deviations.
    """
    n = rows.shape[1]
    for j in range(len(rows)):
        values, low, high = rows[j], rising[j, cut], rising[j, n - 1 - cut]
        if high - low < 1e-9:  # a rare marker is all in its tail
            low, high = rising[j, 0], rising[j, n - 1]
        mean, squares = 0.0, 0.0
        for i in range(n):
            values[i] = _clipped(values[i], low, high)
            mean += values[i]
        mean /= n
        for i in range(n):
            squares += (values[i] - mean) ** 2
        deviation = max(np.sqrt(squares / n), 1e-9)
        scale = 1 / deviation
        for i in range(n):
            values[i] = (values[i] - mean) * scale
        statistics[0, j], statistics[1, j] = low, high
        statistics[2, j], statistics[3, j] = mean, deviation


@kernel(OUT_MATRIX, OUT_INTS)
def reorder_rows(Z: Floats, order: Ints) -> None:
    """Z[:] = Z[order] without a second table. `order` is used up."""
    for start in range(len(order)):
        at = start
        while order[at] != start and order[at] >= 0:
            here, there = Z[at], Z[order[at]]
            for j in range(len(here)):
                here[j], there[j] = there[j], here[j]
            order[at], at = -1, order[at]
        order[at] = -1


@kernel(MATRIX, INT_MATRIX, VECTOR, OUT_MATRIX)
def score_ranks(columns: Floats, order: Ints, by_half_rank: Floats, out: Floats) -> None:
    """Replace each value by the score of its rank. Ties share their middle rank."""
    for j in range(len(columns)):
        values, rising = columns[j], order[j]
        start = 0
        for stop in range(1, len(values) + 1):
            if stop == len(values) or values[rising[stop]] != values[rising[start]]:
                for position in range(start, stop):
                    out[j, rising[position]] = by_half_rank[start + stop - 1]
                start = stop


@kernel(OUT_MATRIX, OUT_VECTOR)
def drop_correlated(strength: Floats, dropped_at: Floats) -> None:
    """The step at which each column goes: of the closest pair, the one closer to all the rest."""
    d = len(strength)
    totals, best = np.empty(d), np.empty(d)
    partner = np.empty(d, np.int64)
    for j in range(d):
        strength[j, j] = -1.0
        totals[j], partner[j], dropped_at[j] = 0.0, -1, d
        for other in range(d):
            totals[j] += strength[j, other]
    for step in range(d - 1):
        first = -1
        for j in range(d):
            if dropped_at[j] < d:
                continue
            if partner[j] < 0 or dropped_at[partner[j]] < d:
                best[j] = -1.0
                for other in range(d):
                    if strength[j, other] > best[j] + 1e-12 and dropped_at[other] == d:
                        best[j], partner[j] = strength[j, other], other
            if first < 0 or best[j] > best[first] + 1e-12:
                first = j
        low, high = min(first, partner[first]), max(first, partner[first])
        loser = low if totals[low] > totals[high] + 1e-9 else high
        dropped_at[loser] = step
        for j in range(d):
            totals[j] -= strength[loser, j]
