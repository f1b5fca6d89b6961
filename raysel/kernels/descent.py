"""Coordinate descent for the elastic net, with several folds of one table side by side.

Columns are stored as rows, in single precision: reading them is most of the work.
A fold is a mask of 0 and 1 over the table's rows.
"""

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels.jit import MATRIX, OUT_MATRIX, REAL, SINGLE_MATRIX, kernel, subroutine

MOST_SWEEPS = 1000


@subroutine
def working_set(coefficients: Floats, gradient: Singles, bar: float) -> Ints:
    """The columns in the model, and those that pull hard enough to be tried."""
    columns, size = np.empty(len(gradient), np.int64), 0
    for j in range(len(gradient)):
        if coefficients[j] != 0 or abs(gradient[j]) > bar:
            columns[size] = j
            size += 1
    return columns[:size]


@subroutine
def sweep(
    features: Singles,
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
    means, curvatures, before = np.zeros((3, len(columns)))
    for a in range(len(columns)):
        before[a] = coefficients[columns[a]]
    everyone = True  # or else only those in the model, until they have settled
    for _ in range(MOST_SWEEPS):
        largest = 0.0
        for a in range(len(columns)):
            column = columns[a]
            old, pull = coefficients[column], 0.0
            if not (old or everyone):
                continue
            for i in range(n):
                pull += features[column, i] * residuals[i]
            if not old and abs(pull) <= lasso:
                continue
            if not curvatures[a]:
                first, second = 0.0, 0.0
                for i in range(n):
                    first += weights[i] * features[column, i]
                    second += weights[i] * features[column, i] * features[column, i]
                means[a] = first / total
                curvatures[a] = max(second - first * means[a], 0.0) + 1e-12 * total
            pull += curvatures[a] * old
            new = np.copysign(max(abs(pull) - lasso, 0.0), pull) / (curvatures[a] + ridge)
            coefficients[column], change, mean = new, new - old, means[a]
            for i in range(n):
                residuals[i] -= change * weights[i] * (features[column, i] - mean)
            largest = max(largest, curvatures[a] * change * change)
        if largest < tolerance * total and everyone:
            break
        everyone = largest < tolerance * total
    moved = 0.0
    for a in range(len(columns)):
        values, change = features[columns[a]], coefficients[columns[a]] - before[a]
        for i in range(n if change else 0):
            fitted[i] += change * (values[i] - means[a])
        moved = max(moved, curvatures[a] * change * change / total)
    return moved


@kernel(
    SINGLE_MATRIX, MATRIX, SINGLE_MATRIX, REAL, REAL, REAL, REAL, OUT_MATRIX, OUT_MATRIX, OUT_MATRIX
)
def descend_squares(
    features: Singles,
    masks: Floats,
    gradients: Singles,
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


@kernel(MATRIX, SINGLE_MATRIX, SINGLE_MATRIX, REAL, REAL)
def missed_any(
    coefficients: Floats, before: Singles, after: Singles, bar: float, lasso: float
) -> bool:
    """Whether a column that was not tried, by its gradient before a descent, should now enter."""
    missed = 0
    for fold in range(len(before)):
        for j in range(before.shape[1]):
            untried = (coefficients[fold, j] == 0) & (abs(before[fold, j]) <= bar)
            missed += untried & (abs(after[fold, j]) > lasso)
    return missed > 0
