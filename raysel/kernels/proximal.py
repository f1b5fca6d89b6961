"""Accelerated proximal gradients (Beck and Teboulle 2009), for penalties on columns' lengths.

A column's length is that of its weights over all targets. The penalty has three parts:
`lasso[j]` times each length; `node_penalties` times the length of each node of a tree, where
`nodes` gives each column's node on each level, finest first; and `fusion` times the absolute
difference of the lengths at the two ends of each of `edges`.
"""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import INT, INT_MATRIX, OUT_VECTOR, REAL, VECTOR, kernel, subroutine

SQUARES, LOGISTIC, LENGTHS = range(3)
ROUNDED = 0.05  # the LENGTHS loss is a parabola for errors under this, which gives it a gradient
MOST_STEPS = 5000
SWEEPS_A_STEP = 5  # each starts from the one before, so the flows converge as the weights do
PENALTY = (VECTOR, INT_MATRIX, VECTOR, INT_MATRIX, REAL)
PenaltyParts = tuple[Floats, Ints, Floats, Ints, float]


@kernel(OUT_VECTOR, REAL, *PENALTY, OUT_VECTOR, INT)
def shrink(
    lengths: Floats,
    step: float,
    lasso: Floats,
    nodes: Ints,
    node_penalties: Floats,
    edges: Ints,
    fusion: float,
    flows: Floats,
    sweeps: int,
) -> None:
    """The penalty's proximal step, in place. `flows` are the edges' dual variables, within ±1."""
    for j in range(len(lengths)):
        lengths[j] -= step * lasso[j]
    reach = step * fusion
    for sweep in range(sweeps + 1):
        for e in range(len(edges)):
            a, b = edges[e, 0], edges[e, 1]
            change = flows[e]  # the first sweep puts the flows of the last call back
            if sweep:
                wanted = flows[e] + (lengths[a] - lengths[b]) * (0.5 / reach)
                change = min(max(wanted, -1.0), 1.0) - flows[e]
                flows[e] += change
            lengths[a] -= reach * change
            lengths[b] += reach * change
    for j in range(len(lengths)):
        lengths[j] = max(lengths[j], 0.0)
    # One pass from the leaves to the root is exact (Liu and Ye 2010).
    squares = np.empty(len(node_penalties))
    for level in range(len(nodes)):
        for j in range(len(lengths)):
            squares[nodes[level, j]] = 1e-300
        for j in range(len(lengths)):
            squares[nodes[level, j]] += lengths[j] * lengths[j]
        for j in range(len(lengths)):
            node = nodes[level, j]
            lengths[j] *= max(1 - step * node_penalties[node] / np.sqrt(squares[node]), 0.0)


@subroutine
def _sigmoid(x: float) -> float:
    """Within 1e-13, by a short series squared eight times. Unlike exp, this runs in SIMD."""
    small = (-40.0 if x < -40 else 40.0 if x > 40 else x) * (-1 / 256)
    power = 1 + small * (1 / 7)
    power = 1 + small * (1 / 4) * (1 + small * (1 / 5) * (1 + small * (1 / 6) * power))
    power = 1 + small * (1 + small * (1 / 2) * (1 + small * (1 / 3) * power))
    for _ in range(8):
        power *= power
    return 1 / (1 + power)


@subroutine
def loss_pulls(targets: Floats, fitted: Floats, loss: int, pulls: Floats) -> None:
    """Minus the gradient of the mean loss in each fitted value. All are targets x rows."""
    width, n = targets.shape
    for c in range(width):
        for i in range(n):
            expected = _sigmoid(fitted[c, i]) if loss == LOGISTIC else fitted[c, i]
            pulls[c, i] = (targets[c, i] - expected) * (1 / n)
    for i in range(n if loss == LENGTHS else 0):
        square = 0.0
        for c in range(width):
            square += pulls[c, i] * pulls[c, i]
        for c in range(width):
            pulls[c, i] /= max(n * np.sqrt(square), ROUNDED)


@subroutine
def step_along(weights: Floats, slopes: Floats, step: float, new: Floats, lengths: Floats) -> None:
    """Fill in the `new` weights after a gradient step, and their columns' `lengths`."""
    for j in range(len(lengths)):
        lengths[j] = 1e-300
    for c in range(len(new)):
        for j in range(new.shape[1]):
            new[c, j] = weights[c, j] + step * slopes[c, j]
        for j in range(len(lengths)):
            lengths[j] += new[c, j] * new[c, j]
    for j in range(len(lengths)):
        lengths[j] = np.sqrt(lengths[j])


@subroutine
def _fit(features: Floats, weights: Floats, fitted: Floats) -> None:
    for c in range(len(fitted)):
        for i in range(fitted.shape[1]):
            fitted[c, i] = 0.0
    for j in range(len(features)):
        for c in range(len(fitted)):
            weight = weights[c, j]
            for i in range(fitted.shape[1] if weight else 0):
                fitted[c, i] += weight * features[j, i]


@subroutine
def _overshoot(new: Floats, momentum: float, current: Floats, ahead: Floats) -> None:
    for c in range(len(new)):
        for j in range(new.shape[1]):
            ahead[c, j] = new[c, j] + momentum * (new[c, j] - current[c, j])
            current[c, j] = new[c, j]


@subroutine
def _inner(a: Floats, b: Floats, c: Floats, d: Floats) -> float:
    """The inner product of a - b and c - d."""
    total = 0.0
    for row in range(len(a)):
        for j in range(a.shape[1]):
            total += (a[row, j] - b[row, j]) * (c[row, j] - d[row, j])
    return total


@subroutine
def minimise(
    features: Floats,
    targets: Floats,
    loss: int,
    penalty: PenaltyParts,
    unit: float,
    tolerance: float,
    weights: Floats,
    fitted: Floats,
) -> None:
    """Improve `weights` and their `fitted` values until the gradient is within `tolerance`.

    Features are stored as rows. The last one is the intercept's, and has no penalty. That of the
    others is `unit` times `penalty`.
    """
    (width, n), count, (_, _, _, edges, _) = targets.shape, len(features), penalty
    ahead, new, slopes = (
        np.empty((width, count)),
        np.empty((width, count)),
        np.empty((width, count)),
    )
    fitted_ahead, fitted_new = np.empty((width, n)), np.empty((width, n))
    pulls, pulls_new = np.empty((width, n)), np.empty((width, n))
    before, lengths, flows = np.empty(count - 1), np.empty(count - 1), np.empty(len(edges))
    for e in range(len(edges)):
        flows[e] = 0.0
    step, run = 1.0, 0.0
    _overshoot(weights, run, weights, ahead)
    _overshoot(fitted, run, fitted, fitted_ahead)
    for _ in range(MOST_STEPS):
        loss_pulls(targets, fitted_ahead, loss, pulls)
        for j in range(count):
            for c in range(width):
                slope = 0.0
                for i in range(n):
                    slope += features[j, i] * pulls[c, i]
                slopes[c, j] = slope
        while True:  # shorten the step until the loss's curvature allows it
            step_along(ahead, slopes, step, new, before)
            for j in range(count - 1):
                lengths[j] = before[j]
            shrink(lengths, step * unit, *penalty, flows, SWEEPS_A_STEP)
            for c in range(width):
                for j in range(count - 1):
                    new[c, j] *= lengths[j] / before[j]
            _fit(features, new, fitted_new)
            loss_pulls(targets, fitted_new, loss, pulls_new)
            moved = _inner(new, ahead, new, ahead)
            if not step * _inner(pulls, pulls_new, fitted_new, fitted_ahead) > moved + 1e-24:
                break
            step /= 2
        # Momentum starts again when it points uphill (O'Donoghue and Candes 2015).
        run = 0.0 if _inner(ahead, new, new, weights) > 0 else run + 1
        _overshoot(new, run / (run + 3), weights, ahead)
        _overshoot(fitted_new, run / (run + 3), fitted, fitted_ahead)
        if moved < (tolerance * step) ** 2:
            break
        step *= 1.1
