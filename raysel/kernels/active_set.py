"""A sparse regression, solved on a growing set of the columns that may matter.

Losses and penalties are those of `proximal`. Weights are targets x columns, with the intercept's
last. Only a logistic fit needs it.
"""

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.kernels.jit import INT, MATRIX, OUT_VECTOR, kernel, subroutine
from raysel.kernels.proximal import (
    LOGISTIC,
    PENALTY,
    PenaltyParts,
    loss_pulls,
    minimise,
    shrink,
    step_along,
)

ROUGH, EXACT = 1e-2, 1e-5  # the length of the gradient at which a solve ends
FIRST_BATCH = 24
NEAR = 0.9  # a column at 0 stays active while its slope is this share of its penalty
CHECK_SWEEPS = 50
TILE = 16  # rows that are copied together, to fill whole cache lines


@subroutine
def _start(given: Floats, loss: int, targets: Floats, weights: Floats, fitted: Floats) -> None:
    """The fit without columns. Residuals are scaled to a mean square of 1."""
    (n, width), squares = given.shape, 0.0
    for c in range(width):
        total = 0.0
        for i in range(n):
            total += given[i, c]
            squares += given[i, c] * given[i, c]
        share = min(max(total / n, 1e-9), 1 - 1e-9)
        weights[c, -1] = np.log(share / (1 - share)) if loss == LOGISTIC else 0.0
    scale = 1.0 if loss == LOGISTIC else max(np.sqrt(squares / n), 1e-300)
    for c in range(width):
        for i in range(n):
            targets[c, i], fitted[c, i] = given[i, c] / scale, weights[c, -1]


@subroutine
def _find_slopes(Z: Floats, targets: Floats, fitted: Floats, loss: int, slopes: Floats) -> None:
    """Minus the loss's gradient in every column's weights."""
    (n, d), pulls = Z.shape, np.empty(fitted.shape)
    loss_pulls(targets, fitted, loss, pulls)
    for c in range(len(slopes)):
        for j in range(d):
            slopes[c, j] = 0.0
    for i in range(0, n - 3, 4):  # four rows at once save most of the writing
        for c in range(len(slopes)):
            p, q, r, s = pulls[c, i], pulls[c, i + 1], pulls[c, i + 2], pulls[c, i + 3]
            for j in range(d):
                slopes[c, j] += p * Z[i, j] + q * Z[i + 1, j] + r * Z[i + 2, j] + s * Z[i + 3, j]
    for i in range(n - n % 4, n):
        for c in range(len(slopes)):
            for j in range(d):
                slopes[c, j] += pulls[c, i] * Z[i, j]


@subroutine
def _length(values: Floats, j: int) -> float:
    square = 0.0
    for c in range(len(values)):
        square += values[c, j] * values[c, j]
    return float(np.sqrt(square))


@subroutine
def _count_above(moves: Floats, bar: float) -> int:
    count = 0
    for j in range(len(moves)):
        count += moves[j] > bar
    return count


@subroutine
def _admit(moves: Floats, wanted: int, active: Flags) -> int:
    """Make about `wanted` of the largest moves active, equal ones together. Returns how many."""
    bar, high = EXACT, 0.0
    for j in range(len(moves)):
        moves[j] = 0.0 if active[j] else moves[j]
        high = max(high, moves[j])
    count = _count_above(moves, bar)
    while count > wanted and high - bar > 1e-9:
        middle = (bar + high) / 2
        above = _count_above(moves, middle)
        if above >= wanted:
            bar, count = middle, above
        else:
            high = middle
    for j in range(len(moves)):
        active[j] |= moves[j] > bar
    return count


@subroutine
def _prune(weights: Floats, slopes: Floats, lasso: Floats, scale: float, active: Flags) -> int:
    """Drop the columns at 0 whose slope is under `scale` times `lasso`. Returns how many stay."""
    size = 0
    for j in range(len(active)):
        if active[j]:
            active[j] = _length(weights, j) > 0 or _length(slopes, j) > scale * lasso[j]
            size += active[j]
    return size


@subroutine
def _solve_active(
    Z: Floats,
    active: Flags,
    targets: Floats,
    loss: int,
    penalty: PenaltyParts,
    unit: float,
    tolerance: float,
    weights: Floats,
    fitted: Floats,
) -> None:
    """Improve `weights` and `fitted`, while all other columns stay at 0."""
    (n, d), (lasso, nodes, node_penalties, edges, fusion) = Z.shape, penalty
    columns, places, size = np.empty(d + 1, np.int64), np.empty(d, np.int64), 0
    for j in range(d):
        columns[size], places[j] = j, size
        size += active[j]
    columns[size] = d

    features, own_weights = np.empty((size + 1, n)), np.empty((len(weights), size + 1))
    active_lasso, active_nodes = np.empty(size), np.empty((len(nodes), size), np.int64)
    for first_row in range(0, n, TILE):
        for a in range(size):
            source, target = Z[first_row:, columns[a]], features[a, first_row:]
            for i in range(min(TILE, n - first_row)):
                target[i] = source[i]
    for i in range(n):
        features[size, i] = loss == LOGISTIC
    for a in range(size):
        active_lasso[a] = lasso[columns[a]]
        for level in range(len(nodes)):
            active_nodes[level, a] = nodes[level, columns[a]]
    active_edges, linked = np.empty(edges.shape, np.int64), 0
    for e in range(len(edges)):
        first, second = edges[e, 0], edges[e, 1]
        if active[first] and active[second]:
            active_edges[linked, 0], active_edges[linked, 1] = places[first], places[second]
            linked += 1
        elif active[first] or active[second]:  # the difference from 0 is the length itself
            active_lasso[places[first if active[first] else second]] += fusion

    for c in range(len(weights)):
        for a in range(size + 1):
            own_weights[c, a] = weights[c, columns[a]]
    restricted = active_lasso, active_nodes, node_penalties, active_edges[:linked], fusion
    minimise(features, targets, loss, restricted, unit, tolerance, own_weights, fitted)
    for c in range(len(weights)):
        for a in range(size + 1):
            weights[c, columns[a]] = own_weights[c, a]


@kernel(MATRIX, MATRIX, INT, *PENALTY, OUT_VECTOR)
def score_columns(
    Z: Floats,
    given: Floats,
    loss: int,
    lasso: Floats,
    nodes: Ints,
    node_penalties: Floats,
    edges: Ints,
    fusion: float,
    scores: Floats,
) -> None:
    """The length of each column's weights, or if it stays out a score below 0, by its slope.

    `given` holds rows x targets. The penalty's unit is the plain one that keeps every column out.
    """
    (n, d), width, penalty = Z.shape, given.shape[1], (lasso, nodes, node_penalties, edges, fusion)
    targets, fitted = np.empty((width, n)), np.empty((width, n))
    weights, slopes, stepped = np.zeros((width, d + 1)), np.empty((width, d)), np.empty((width, d))
    _start(given, loss, targets, weights, fitted)
    _find_slopes(Z, targets, fitted, loss, slopes)
    strengths, moves, active, unit = np.empty(d), np.empty(d), np.empty(d, np.bool_), 1e-300
    for j in range(d):
        strengths[j], active[j] = _length(slopes, j), False
        unit = max(unit, strengths[j])

    size, exact, pruned, flows = 0, True, False, np.empty(len(edges))
    while True:
        # The columns that a step on all of them would move most enter. None does at the optimum.
        step_along(weights, slopes, 1.0, stepped, moves)
        for e in range(len(edges)):
            flows[e] = 0.0
        shrink(moves, unit, *penalty, flows, CHECK_SWEEPS)
        entered = _admit(moves, max(size, FIRST_BATCH), active)
        if exact and not entered:
            break
        size, exact = size + entered, entered <= size // 2  # after few, there are seldom more
        if exact and not pruned:  # only once, or a column could come and go for ever
            size, pruned = _prune(weights, slopes, lasso, NEAR * unit, active), True
        tolerance = EXACT if exact else ROUGH
        _solve_active(Z, active, targets, loss, penalty, unit, tolerance, weights, fitted)
        _find_slopes(Z, targets, fitted, loss, slopes)

    for j in range(d):
        # Lengths that agree as far as they were solved go by the columns' own strengths.
        length = np.rint(_length(weights, j) * 1e4) / 1e4
        inside = length + 1e-5 * strengths[j] / unit
        scores[j] = inside if length > 0 else np.tanh(_length(slopes, j)) - 1
