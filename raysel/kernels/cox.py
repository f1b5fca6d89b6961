"""Cox's partial likelihood, with Breslow's rule for tied times and a baseline for each site.

`risk_sets` has a column for each row, in order of site and time. It holds the row's number, its
event, whether it is the first at its time, and whether it is the first of its site.
"""

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels.descent import sweep, working_set
from raysel.kernels.jit import (
    INT,
    INT_MATRIX,
    MATRIX,
    OUT_MATRIX,
    OUT_VECTOR,
    REAL,
    SINGLE_MATRIX,
    VECTOR,
    kernel,
    subroutine,
)
from raysel.kernels.shrinkage import signed_solve, substitute, used

ROW, EVENT, NEW_TIME, NEW_SITE = range(4)
MOST_STEPS = 200
LONGEST_STEP = 0.5  # in a standardised weight; the likelihood is flat far out, and Newton gets lost


@subroutine
def _hazard(fitted: float) -> float:
    return float(np.exp(min(fitted, 200.0)))  # capped, so that sums of them stay finite


@subroutine
def _martingales(
    risk_sets: Ints, fitted: Floats, mask: Floats, expected: Floats, residuals: Floats
) -> None:
    """Each row's expected number of events, and its events less that."""
    n = len(fitted)
    jumps, at_risk, events = np.empty(n), 1e-300, 0.0
    for place in range(n - 1, -1, -1):
        row = risk_sets[ROW, place]
        expected[row] = mask[row] * _hazard(fitted[row])
        at_risk += expected[row]
        events += mask[row] * risk_sets[EVENT, place]
        jumps[place] = 0.0
        if risk_sets[NEW_TIME, place]:
            jumps[place], events = events / at_risk, 0.0
        if risk_sets[NEW_SITE, place]:
            at_risk = 1e-300
    hazard = 0.0
    for place in range(n):
        row = risk_sets[ROW, place]
        hazard = jumps[place] + (0.0 if risk_sets[NEW_SITE, place] else hazard)
        expected[row] *= hazard
        residuals[row] = mask[row] * risk_sets[EVENT, place] - expected[row]


@kernel(INT_MATRIX, VECTOR, VECTOR, OUT_VECTOR, OUT_VECTOR)
def martingales(
    risk_sets: Ints, fitted: Floats, mask: Floats, expected: Floats, residuals: Floats
) -> None:
    _martingales(risk_sets, fitted, mask, expected, residuals)


@kernel(INT_MATRIX, VECTOR, VECTOR)
def log_likelihood(risk_sets: Ints, fitted: Floats, mask: Floats) -> float:
    total, at_risk, events = 0.0, 0.0, 0.0
    for place in range(len(fitted) - 1, -1, -1):
        row = risk_sets[ROW, place]
        at_risk += mask[row] * _hazard(fitted[row])
        events += mask[row] * risk_sets[EVENT, place]
        total += mask[row] * risk_sets[EVENT, place] * fitted[row]
        if risk_sets[NEW_TIME, place] and events:
            total, events = total - events * np.log(at_risk), 0.0
        if risk_sets[NEW_SITE, place]:
            at_risk = 0.0
    return total


@kernel(INT_MATRIX, MATRIX, VECTOR, OUT_MATRIX)
def risk_set_means(risk_sets: Ints, Z: Floats, fitted: Floats, out: Floats) -> None:
    """For each event in order, the columns' means over those at risk, weighted by their hazard."""
    sums, at_risk, events, filled = np.zeros(Z.shape[1]), 0.0, 0, len(out)
    for place in range(len(Z) - 1, -1, -1):
        row = risk_sets[ROW, place]
        hazard, values = _hazard(fitted[row]), Z[row]
        for j in range(len(sums)):
            sums[j] += hazard * values[j]
        at_risk += hazard
        events += risk_sets[EVENT, place]
        if risk_sets[NEW_TIME, place]:
            for event in range(filled - events, filled):
                for j in range(len(sums)):
                    out[event, j] = sums[j] / at_risk
            filled, events = filled - events, 0
        if risk_sets[NEW_SITE, place]:
            at_risk = 0.0
            for j in range(len(sums)):
                sums[j] = 0.0


@kernel(INT_MATRIX, MATRIX, MATRIX, VECTOR, VECTOR, INT_MATRIX, INT, REAL, OUT_MATRIX)
def signed_cox_fits(
    risk_sets: Ints,
    features: Floats,
    information: Floats,
    slopes: Floats,
    penalties: Floats,
    subsets: Ints,
    signed: int,
    evidence: float,
    out: Floats,
) -> None:
    """A ridge Cox model for each subset. `information` and `slopes` are the likelihood's at 0.

    The first step settles which columns are pinned. Later steps reuse its factor, and so cost
    one pass over the rows each.
    """
    n, most = features.shape[1], subsets.shape[1]
    factor, pinned, everyone = np.empty((most, most)), np.empty(most), np.ones(n)
    fitted, expected, residuals = np.empty(n), np.empty(n), np.empty(n)
    for s in range(len(subsets)):
        columns = used(subsets[s])
        size = len(columns)
        weights, step = np.empty(size), np.empty(size)
        signed_solve(
            information, slopes, penalties, columns, signed, evidence, factor, pinned, weights
        )
        previous, stride, reach = np.zeros(size), 1.0, LONGEST_STEP
        for a in range(size):
            weights[a] = min(max(weights[a], -reach), reach)
        for _ in range(MOST_STEPS):
            for i in range(n):
                fitted[i] = 0.0
            for a in range(size):
                values = features[columns[a]]
                for i in range(n):
                    fitted[i] += weights[a] * values[i]
            _martingales(risk_sets, fitted, everyone, expected, residuals)
            for a in range(size):
                values, slope = features[columns[a]], -penalties[columns[a]] * weights[a]
                for i in range(n):
                    slope += values[i] * residuals[i]
                step[a] = 0.0 if pinned[a] else slope
            substitute(factor, step)
            before, turn, longest = 0.0, 0.0, 0.0
            for a in range(size):
                before, turn = before + previous[a] ** 2, turn + previous[a] * step[a]
                longest = max(longest, abs(step[a]))
            if before > turn:  # the secant corrects for how the curvature has changed since 0
                stride *= before / (before - turn)
            if turn < -before:  # it overshot badly
                reach /= 2
            stride = min(stride, reach / (longest + 1e-300))
            for a in range(size):
                weights[a] += stride * step[a]
                previous[a] = step[a]
            if longest < 2e-5:
                break
        for a in range(size):
            out[s, columns[a]] = weights[a]


@kernel(
    INT_MATRIX,
    SINGLE_MATRIX,
    MATRIX,
    SINGLE_MATRIX,
    REAL,
    REAL,
    REAL,
    REAL,
    OUT_MATRIX,
    OUT_MATRIX,
    OUT_MATRIX,
)
def descend_cox(
    risk_sets: Ints,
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
    """As `descend_squares`, on the likelihood's quadratic approximations in turn."""
    expected = np.empty(masks.shape[1])
    for fold in range(len(masks)):
        rows = 0.0
        for mask in masks[fold]:
            rows += mask
        columns = working_set(coefficients[fold], gradients[fold], bar)
        _martingales(risk_sets, fitted[fold], masks[fold], expected, residuals[fold])
        for _ in range(MOST_STEPS):
            moved = sweep(
                features,
                columns,
                expected,
                lasso * rows,
                ridge * rows,
                tolerance,
                coefficients[fold],
                residuals[fold],
                fitted[fold],
            )
            _martingales(risk_sets, fitted[fold], masks[fold], expected, residuals[fold])
            if moved < 10 * tolerance:
                break
