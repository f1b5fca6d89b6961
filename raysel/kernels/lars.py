"""Least-angle regression, with the LASSO's and the elastic net's changes."""

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels.jit import (
    FLAG,
    INTS,
    MATRIX,
    OUT_MATRIX,
    OUT_VECTOR,
    REAL,
    SINGLE_MATRIX,
    VECTOR,
    kernel,
    subroutine,
)

FREE, ACTIVE, COLLINEAR = 0, 1, 2
TINY = 1e-10


@subroutine
def _gram_row(Z: Floats, known: Singles, scales: Floats, column: int, out: Floats) -> None:
    """One column's mean products with all."""
    if len(known):
        for j in range(len(out)):
            out[j] = known[max(j, column), min(j, column)] * scales[j] * scales[column]
    else:
        values = np.empty(len(Z))
        for i in range(len(Z)):
            values[i] = Z[i, column] / len(Z)
        np.dot(values, Z, out)


@subroutine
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


@subroutine
def _catching_up(gap: float, closing: float) -> float:
    """The step after which a column's correlation has caught up with the active ones'."""
    return (gap if gap > 0 else 0.0) / closing if closing > TINY else np.inf


@subroutine
def _score(
    correlation: Floats, level: float, active: Ints, coefficients: Floats, size: int, out: Floats
) -> None:
    scale = 1 / level if level >= TINY else 0.0
    for j in range(len(out)):
        shortfall = abs(correlation[j]) * scale - 1
        out[j] = shortfall if shortfall < 0 else 0.0
    for a in range(size):
        out[active[a]] = abs(coefficients[a]) + 2 * TINY


@kernel(MATRIX, SINGLE_MATRIX, VECTOR, OUT_VECTOR, INTS, REAL, FLAG, OUT_MATRIX)
def lars(
    Z: Floats,
    known: Singles,
    scales: Floats,
    correlation: Floats,
    sizes: Ints,
    ridge: float,
    lasso: bool,
    scores: Floats,
) -> None:
    """Follow the path on centred columns. Score them when one more than each size would enter.

    The columns are Z's, or else given by the lower half of their `known` correlations and their
    `scales`. `correlation` starts as their mean products with the target, and `sizes` rise.
    An active column scores its absolute coefficient. Any other scores at most 0, by how far its
    correlation with the residual falls short of entering.
    """
    d, k, scored = len(correlation), sizes[-1], 0
    gram, factor = np.empty((k + 1, d)), np.empty((k + 1, k + 1))
    slope, steps = np.empty(d), np.empty(d)
    direction, coefficients = np.empty(k + 1), np.empty(k + 1)
    active, state = np.empty(k + 1, np.int64), np.empty(d, np.int64)
    level, entering, leaving, size = 0.0, -1, -1, 0
    for j in range(d):
        state[j] = FREE
        if abs(correlation[j]) > level + 1e-13:
            level, entering = abs(correlation[j]), j
    for _ in range(8 * k + d):
        if entering >= 0:
            _gram_row(Z, known, scales, entering, gram[size])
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
        for a in range(size - 1, -1, -1):
            for b in range(a + 1, size):
                direction[a] -= factor[b, a] * direction[b]
            direction[a] /= factor[a, a]
        if not size:  # nothing is correlated with the target
            break
        np.dot(direction[:size], gram[:size], slope)
        for j in range(d):
            rising = _catching_up(level - correlation[j], 1 - slope[j])
            falling = _catching_up(level + correlation[j], 1 + slope[j])
            steps[j] = (rising if rising < falling else falling) if state[j] == FREE else np.inf
        step, entering, leaving = level, -1, -1
        for j in range(d):
            if steps[j] < step - 1e-13:
                step, entering = steps[j], j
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
