"""A C-SVM on Gram matrices, and the held-out decisions of subsets of features.

Points are stored a feature a row. A kernel is four numbers: the weights of its linear, cubic and
Gaussian parts, and the Gaussian's gamma (0 stands for one over the number of features).
The solution is `coefficients`, the dual variables signed by class, each within its own
[lower, upper]; `residuals` is the signed label minus the kernel's product with them.
"""

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels.concordance import auc
from raysel.kernels.jit import (
    INT,
    INT_MATRIX,
    INTS,
    OUT_VECTOR,
    REAL,
    VECTOR,
    array,
    kernel,
    subroutine,
)

GRAM, OUT_GRAM = array("float32", 2), array("float32", 2, True)
f32 = np.float32

AUC, ACCURACY, BALANCED_ACCURACY = range(3)
TOLERANCE = 1e-3  # libsvm's
SHIFT = 1024.0  # makes residuals positive, so that their bits sort as they do
BLOCK = 64
PROBES = 64
OVERLAP = 0.3  # with a smaller share of rows misplaced, a start from zero takes fewer steps
INDEX = (1 << 20) - 1  # the low bits of a sort key, which hold the row


@subroutine
def _key(value: float, index: int) -> np.int64:
    """A positive value and its row as one integer: SIMD finds an integer maximum, not an argmax."""
    return np.int64((np.float64(value).view(np.int64) | INDEX) - index)


@kernel(GRAM, GRAM, VECTOR, OUT_GRAM)
def gram(A: Singles, B: Singles, mix: Floats, out: Singles) -> None:
    """The kernel between the points of A and of B. Each part is about 1 between equal points."""
    p, m = B.shape
    inverse = f32(1 / p)
    linear, cubic, gaussian = f32(mix[0]) * inverse, f32(mix[1]), f32(mix[2])
    rate = f32(mix[3] / 16 if mix[3] else 1 / (16 * p))
    work = np.empty((2, m), f32)
    lengths, norms = work[0], work[1]
    for j in range(m):
        lengths[j] = 0
    for f in range(p):
        for j in range(m):
            lengths[j] += B[f, j] * B[f, j]
    for j in range(m):
        norms[j] = f32(1) / np.sqrt(f32(1) + lengths[j] * inverse)
    for i in range(A.shape[1]):
        value = A[0, i]
        length = value * value
        for j in range(m):
            out[i, j] = value * B[0, j]
        for f in range(1, p):
            value = A[f, i]
            length += value * value
            for j in range(m):
                out[i, j] += value * B[f, j]
        norm = f32(1) / np.sqrt(f32(1) + length * inverse)
        for j in range(m):
            product = out[i, j]
            cosine = (f32(1) + product * inverse) * norm * norms[j]
            # exp(-16 x) as a short series squared four times: unlike exp, this runs in SIMD.
            x = (length + lengths[j] - product - product) * rate
            x = x if x < f32(1.5) else f32(1.5)
            e = f32(1 / 24) - x * (f32(1 / 120) - x * f32(1 / 720))
            e = f32(1) - x * (f32(1) - x * (f32(1 / 2) - x * (f32(1 / 6) - x * e)))
            e *= e
            e *= e
            e *= e
            out[i, j] = linear * product + cubic * cosine * cosine * cosine + gaussian * e * e


@subroutine
def _shift(K: Singles, row: int, change: float, coefficients: Floats, residuals: Floats) -> None:
    coefficients[row] += change
    for t in range(len(residuals)):
        residuals[t] -= change * K[row, t]


@kernel(GRAM, VECTOR, VECTOR, OUT_VECTOR, OUT_VECTOR, REAL)
def improve(
    K: Singles, lower: Floats, upper: Floats, coefficients: Floats, residuals: Floats, tol: float
) -> float:
    """SMO with second-order working sets (Fan et al. 2005), from any feasible start.

    Returns the intercept. The number of steps is capped, so every solve ends.
    """
    n = len(residuals)
    diagonal = np.empty(n, f32)
    for t in range(n):
        diagonal[t] = K[t, t]
    i, j, step = 0, 0, 0.0
    for _ in range(1000 * n):
        top, bottom = np.int64(0), np.int64(0)
        for t in range(n):
            residual = residuals[t] - step * (K[i, t] - K[j, t])
            residuals[t] = residual
            rising = _key(SHIFT + residual, t) if coefficients[t] < upper[t] else np.int64(0)
            falling = _key(SHIFT - residual, t) if coefficients[t] > lower[t] else np.int64(0)
            top, bottom = max(top, rising), max(bottom, falling)
        if top == 0 or bottom == 0:
            return 0.0
        i, j = int(INDEX - (top & INDEX)), int(INDEX - (bottom & INDEX))
        highest, top_diagonal = residuals[i], diagonal[i]
        if highest - residuals[j] < tol:
            break
        best = np.int64(0)
        for t in range(n):
            gap = f32(highest - residuals[t])
            curvature = abs(top_diagonal + diagonal[t] - K[i, t] - K[i, t]) + f32(1e-6)
            usable = (coefficients[t] > lower[t]) & (gap > f32(0))
            best = max(best, _key(gap * gap / curvature, t) if usable else np.int64(0))
        j = int(INDEX - (best & INDEX))
        curvature = max(float(top_diagonal) + diagonal[j] - 2.0 * K[i, j], 1e-9)
        room_i, room_j = upper[i] - coefficients[i], coefficients[j] - lower[j]
        step = min((highest - residuals[j]) / curvature, room_i, room_j)
        coefficients[i] = upper[i] if room_i - step < 1e-12 else coefficients[i] + step
        coefficients[j] = lower[j] if room_j - step < 1e-12 else coefficients[j] - step
    total, free = 0.0, 0
    for t in range(n):
        if lower[t] < coefficients[t] < upper[t]:
            total += residuals[t]
            free += 1
    return float(total / free if free else (residuals[i] + residuals[j]) / 2)


@subroutine
def _can_start_at_bounds(K: Singles, costs: Floats) -> bool:
    """A large problem gains only if its classes overlap, which a few of its rows can tell."""
    n = len(costs)
    if abs(costs[0]) * n < SHIFT / 4:
        return True
    probed, misplaced = 0, 0
    for row in range(0, n, 1 + n // PROBES):
        decision = -K[row, row] * costs[row]  # by the other rows alone
        for t in range(n):
            decision += K[row, t] * costs[t]
        if abs(decision) > SHIFT / 4:
            return False
        probed += 1
        misplaced += decision * costs[row] <= 0
    return misplaced > OVERLAP * probed


@kernel(GRAM, VECTOR, REAL, array("float64", 2, True))
def solve(K: Singles, costs: Floats, tol: float, state: Floats) -> float:
    """Fit from scratch, given each row's cost signed by its class. Returns the intercept.

    The rows of `state` become the lower and upper bounds, the coefficients and the residuals.
    """
    lower, upper, coefficients, residuals = state[0], state[1], state[2], state[3]
    balance = 0.0
    for t in range(len(costs)):
        lower[t], upper[t] = min(costs[t], 0.0), max(costs[t], 0.0)
        coefficients[t], residuals[t] = 0.0, 1.0 if costs[t] > 0 else -1.0
        balance += costs[t]
    # With weak features most rows end at their bound, and balanced classes can start there.
    if abs(balance) < 1e-9 and _can_start_at_bounds(K, costs):
        for t in range(len(costs)):
            _shift(K, t, costs[t], coefficients, residuals)
    return improve(K, lower, upper, coefficients, residuals, tol)


@kernel(VECTOR, INTS, INT)
def measure(decisions: Floats, y: Ints, metric: int) -> float:
    if metric == AUC:
        return auc(decisions, y)
    positives, hits, rejections = 0, 0, 0
    for t in range(len(y)):
        positives += y[t]
        hits += y[t] * (decisions[t] > 0)
        rejections += (1 - y[t]) * (decisions[t] <= 0)
    if metric == ACCURACY:
        return (hits + rejections) / len(y)
    return (hits / positives + rejections / (len(y) - positives)) / 2


@subroutine
def _points(features: Singles, subset: Ints, start: int, stop: int) -> Singles:
    size = 0
    for column in subset:
        size += column >= 0
    points = np.empty((size, stop - start), f32)
    for f in range(size):
        source = features[subset[f], start:stop]
        for t in range(stop - start):
            points[f, t] = source[t]
    return points


@subroutine
def _decisions(
    train: Singles, coefficients: Floats, intercept: float, test: Singles, mix: Floats
) -> Floats:
    """From the support vectors alone, a block at a time, so that the kernel stays in the cache."""
    decisions = np.empty(test.shape[1])
    for t in range(len(decisions)):
        decisions[t] = intercept
    support, count = np.empty(len(coefficients), np.int64), 0
    for row in range(len(coefficients)):
        support[count] = row
        count += coefficients[row] != 0
    across = np.empty((BLOCK, len(decisions)), f32)
    for start in range(0, count, BLOCK):
        rows = support[start : min(start + BLOCK, count)]
        block = np.empty((len(train), len(rows)), f32)
        for f in range(len(train)):
            for i in range(len(rows)):
                block[f, i] = train[f, rows[i]]
        gram(block, test, mix, across)
        for i in range(len(rows)):
            weight = coefficients[rows[i]]  # read inside the loop, it would keep it from SIMD
            for t in range(len(decisions)):
                decisions[t] += weight * across[i, t]
    return decisions


@kernel(GRAM, INTS, VECTOR, INTS, VECTOR, INT, INT, INT_MATRIX, VECTOR, OUT_VECTOR)
def score_parts(
    features: Singles,
    y: Ints,
    costs: Floats,
    bounds: Ints,
    mix: Floats,
    metric: int,
    trainers: int,
    subsets: Ints,
    bars: Floats,
    out: Floats,
) -> None:
    """Train on each of the first `trainers` parts alone, and test on every other: the worst score.

    Part p is rows bounds[p] to bounds[p + 1]. Subsets are padded with -1. A subset is given up
    at the first score that is no better than its bar.
    """
    for s in range(len(subsets)):
        worst = np.inf
        for trainer in range(trainers):
            start, stop = bounds[trainer], bounds[trainer + 1]
            size = stop - start
            train = _points(features, subsets[s], start, stop)
            K, state = np.empty((size, size), f32), np.empty((4, size))
            gram(train, train, mix, K)
            intercept = solve(K, costs[start:stop], TOLERANCE, state)
            for tester in range(len(bounds) - 1):
                if tester != trainer and worst > bars[s]:
                    a, b = bounds[tester], bounds[tester + 1]
                    test = _points(features, subsets[s], a, b)
                    decisions = _decisions(train, state[2], intercept, test, mix)
                    worst = min(worst, measure(decisions, y[a:b], metric))
            if worst <= bars[s]:
                break
        out[s] = worst


@kernel(GRAM, INTS, VECTOR, INTS, VECTOR, INT, INTS, INT_MATRIX, OUT_VECTOR)
def score_folds(
    features: Singles,
    y: Ints,
    costs: Floats,
    bounds: Ints,
    mix: Floats,
    metric: int,
    pools: Ints,
    subsets: Ints,
    out: Floats,
) -> None:
    """Leave each part out in turn, starting from the fit to all rows: the mean score over `pools`.

    Rows left out keep their place with no room to move, so their residuals give their decisions.
    """
    n = len(y)
    K, decisions = np.empty((n, n), f32), np.empty(n)
    whole, state = np.empty((4, n)), np.empty((4, n))
    lower, upper, coefficients, residuals = state[0], state[1], state[2], state[3]
    for s in range(len(subsets)):
        points = _points(features, subsets[s], 0, n)
        gram(points, points, mix, K)
        solve(K, costs, TOLERANCE, whole)
        for fold in range(len(bounds) - 1):
            for item in range(4):
                for t in range(n):
                    state[item, t] = whole[item, t]
            owed = 0.0
            for t in range(bounds[fold], bounds[fold + 1]):
                owed += coefficients[t]
                lower[t] = upper[t] = 0.0
                if coefficients[t]:
                    _shift(K, t, -coefficients[t], coefficients, residuals)
            while abs(owed) > 1e-12:  # the rows nearest to moving restore the balance
                taker, sign = -1, 1.0 if owed > 0 else -1.0
                for t in range(n):
                    room = upper[t] - coefficients[t] if owed > 0 else coefficients[t] - lower[t]
                    if room > 1e-13 and (taker < 0 or sign * (residuals[t] - residuals[taker]) > 0):
                        taker = t
                if taker < 0:
                    break
                change = min(
                    max(owed, lower[taker] - coefficients[taker]),
                    upper[taker] - coefficients[taker],
                )
                _shift(K, taker, change, coefficients, residuals)
                owed -= change
            intercept = improve(K, lower, upper, coefficients, residuals, TOLERANCE)
            for t in range(bounds[fold], bounds[fold + 1]):
                decisions[t] = 2 * y[t] - 1 - residuals[t] + intercept
        total = 0.0
        for pool in range(len(pools) - 1):
            a, b = pools[pool], pools[pool + 1]
            total += measure(decisions[a:b], y[a:b], metric)
        out[s] = total / (len(pools) - 1)
