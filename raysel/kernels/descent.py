"""Coordinate descent for the elastic net, with several folds of one table side by side.

Columns are stored as rows. A fold is a mask of 0 and 1 over the table's rows.
"""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import MATRIX, OUT_MATRIX, REAL, kernel, part

MOST_SWEEPS = 1000


@part
def working_set(coefficients: Floats, gradient: Floats, bar: float) -> Ints:
    """The columns in the model, and those that pull hard enough to be tried."""
    columns, size = np.empty(len(gradient), np.int64), 0
    for j in range(len(gradient)):
        if coefficients[j] != 0 or abs(gradient[j]) > bar:
            columns[size] = j
            size += 1
    return columns[:size]


@part
def sweep(
    features: Floats,
    columns: Ints,
    weights: Floats,
    lasso: float,
    ridge: float,
    tolerance: float,
    coefficients: Floats,
    residuals: Floats,
    fitted: Floats,
) -> float:
    """Solve a weighted least-squares net with a free intercept. Returns how far that moved it.

    `residuals` are already multiplied by `weights`. They, `coefficients` and `fitted` are updated.
    """
    n, total = len(weights), 1e-300
    for i in range(n):
        total += weights[i]
    means, curvatures, before = np.empty((3, len(columns)))
    for a in range(len(columns)):
        values, first, second = features[columns[a]], 0.0, 0.0
        for i in range(n):
            first += weights[i] * values[i]
            second += weights[i] * values[i] * values[i]
        means[a], before[a] = first / total, coefficients[columns[a]]
        curvatures[a] = max(second - first * means[a], 0.0) + 1e-12 * total
    for _ in range(MOST_SWEEPS):
        largest = 0.0
        for a in range(len(columns)):
            values, old, mean = features[columns[a]], coefficients[columns[a]], means[a]
            pull = curvatures[a] * old
            for i in range(n):
                pull += values[i] * residuals[i]
            new = np.copysign(max(abs(pull) - lasso, 0.0), pull) / (curvatures[a] + ridge)
            if new != old:
                coefficients[columns[a]], change = new, new - old
                for i in range(n):
                    residuals[i] -= change * weights[i] * (values[i] - mean)
                largest = max(largest, curvatures[a] * change * change)
        if largest < tolerance * total:
            break
    moved = 0.0
    for a in range(len(columns)):
        values, change = features[columns[a]], coefficients[columns[a]] - before[a]
        for i in range(n if change else 0):
            fitted[i] += change * (values[i] - means[a])
        moved = max(moved, curvatures[a] * change * change / total)
    return moved


@kernel(MATRIX, MATRIX, MATRIX, REAL, REAL, REAL, REAL, OUT_MATRIX, OUT_MATRIX, OUT_MATRIX)
def descend_squares(
    features: Floats,
    masks: Floats,
    gradients: Floats,
    bar: float,
    lasso: float,
    ridge: float,
    tolerance: float,
    coefficients: Floats,
    residuals: Floats,
    fitted: Floats,
) -> None:
    """Move each fold to the least-squares solution over its working set. Penalties are a row's."""
    for fold in range(len(masks)):
        rows = 0.0
        for mask in masks[fold]:
            rows += mask
        columns = working_set(coefficients[fold], gradients[fold], bar)
        sweep(
            features,
            columns,
            masks[fold],
            lasso * rows,
            ridge * rows,
            tolerance,
            coefficients[fold],
            residuals[fold],
            fitted[fold],
        )
