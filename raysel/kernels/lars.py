"""Least-angle regression, with the LASSO's and the elastic net's changes."""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import FLAG, INTS, MATRIX, OUT_MATRIX, REAL, VECTOR, kernel, part

FREE, ACTIVE, COLLINEAR = 0, 1, 2
TINY = 1e-10


@part
def _mean_products(Z: Floats, vector: Floats, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = 0.0
    n = len(Z)
    for i in range(0, n - 3, 4):  # four rows at once quarter the writes
        a, b, c, d = Z[i], Z[i + 1], Z[i + 2], Z[i + 3]
        p, q, r, s = vector[i] / n, vector[i + 1] / n, vector[i + 2] / n, vector[i + 3] / n
        for j in range(len(out)):
            out[j] += p * a[j] + q * b[j] + r * c[j] + s * d[j]
    for i in range(n - n % 4, n):
        for j in range(len(out)):
            out[j] += vector[i] / n * Z[i, j]


@part
def _extend_cholesky(factor: Floats, gram: Floats, size: int, column: int) -> bool:
    """Add row `size` for `column`. False if it lies in the span of those before it."""
    rest = gram[size, column]
    for a in range(size):
        value = gram[a, column]
        for b in range(a):
            value -= factor[a, b] * factor[size, b]
        factor[size, a] = value / factor[a, a]
        rest -= factor[size, a] ** 2
    factor[size, size] = np.sqrt(max(rest, 0.0))
    return bool(rest > 1e-8 * gram[size, column])


@part
def _score(
    correlation: Floats, level: float, active: Ints, coefficients: Floats, size: int, out: Floats
) -> None:
    for j in range(len(out)):
        out[j] = min(abs(correlation[j]) / level - 1, 0.0) if level >= TINY else -1.0
    for a in range(size):
        out[active[a]] = abs(coefficients[a]) + 2 * TINY


@kernel(MATRIX, VECTOR, INTS, REAL, FLAG, OUT_MATRIX)
def lars(Z: Floats, target: Floats, sizes: Ints, ridge: float, lasso: bool, scores: Floats) -> None:
    """Follow the path on centred columns. Score them when one more than each size would enter.

    An active column scores its absolute coefficient. Any other scores at most 0, by how far its
    correlation with the residual falls short of entering. `sizes` rise.
    """
    (n, d), k, scored = Z.shape, sizes[-1], 0
    gram, factor = np.empty((k + 1, d)), np.empty((k + 1, k + 1))
    correlation, slope, column = np.empty(d), np.empty(d), np.empty(n)
    direction, coefficients = np.empty(k + 1), np.empty(k + 1)
    active, state = np.empty(k + 1, np.int64), np.empty(d, np.int64)
    _mean_products(Z, target, correlation)
    level, entering, leaving, size = 0.0, -1, -1, 0
    for j in range(d):
        state[j] = FREE
        if abs(correlation[j]) > level + 1e-13:
            level, entering = abs(correlation[j]), j
    for _ in range(8 * k + d):
        if entering >= 0:
            for i in range(n):
                column[i] = Z[i, entering]
            _mean_products(Z, column, gram[size])
            gram[size, entering] += ridge
            if not _extend_cholesky(factor, gram, size, entering):
                state[entering] = COLLINEAR
            else:
                while scored < len(sizes) and size == sizes[scored]:
                    _score(correlation, level, active, coefficients, size, scores[scored])
                    scored += 1
                if scored == len(sizes):
                    return
                state[entering], active[size], coefficients[size] = ACTIVE, entering, 0.0
                size += 1
        for a in range(size):
            direction[a] = 1.0 if correlation[active[a]] > 0 else -1.0
            for b in range(a):
                direction[a] -= factor[a, b] * direction[b]
            direction[a] /= factor[a, a]
        for j in range(d):
            slope[j] = 0.0
        for a in range(size - 1, -1, -1):
            for b in range(a + 1, size):
                direction[a] -= factor[b, a] * direction[b]
            direction[a] /= factor[a, a]
            weight, row = direction[a], gram[a]
            for j in range(d):
                slope[j] += weight * row[j]
        step, entering, leaving = level, -1, -1
        for j in range(d):
            for sign in (1.0, -1.0):
                gap, closing = max(level - sign * correlation[j], 0.0), 1 - sign * slope[j]
                if gap < (step - 1e-13) * closing and closing > TINY and state[j] == FREE:
                    step, entering = gap / closing, j
        for a in range(size if lasso else 0):
            if 0 < -coefficients[a] / direction[a] < step:
                step, entering, leaving = -coefficients[a] / direction[a], -1, a
        for a in range(size):
            coefficients[a] += step * direction[a]
        for j in range(d):
            correlation[j] -= step * slope[j]
        level -= step
        if level < TINY:
            break
        if leaving >= 0:
            state[active[leaving]] = FREE
            size -= 1
            for a in range(leaving, size):
                active[a], coefficients[a] = active[a + 1], coefficients[a + 1]
                for j in range(d):
                    gram[a, j] = gram[a + 1, j]
                _extend_cholesky(factor, gram, a, active[a])
    for rest in range(scored, len(sizes)):
        _score(correlation, level, active, coefficients, size, scores[rest])
