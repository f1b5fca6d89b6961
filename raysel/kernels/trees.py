"""One decision tree, by weighted least squares. On class indicators that is Gini's impurity.

Columns are stored as rows. `centred` holds each row's weight, and then its weighted targets less
their mean in its node. A split's gain is the fall in the weighted sum of squares.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels.jit import (
    INT,
    MATRIX,
    OUT_INTS,
    OUT_MATRIX,
    OUT_VECTOR,
    VECTOR,
    array,
    kernel,
    subroutine,
)

NO_SPLIT = -1.0
BETTER = 1 + 1e-9  # gains closer than this tie, and the first wins


@subroutine
def _random_split(
    column: Singles, rows: Ints, packed: Floats, total: float, held: Singles
) -> tuple[float, float]:
    """The gain and the threshold. `packed` has a row for each of `centred`'s columns."""
    low = high = column[rows[0]]
    for i in range(len(rows)):
        value = held[i] = column[np.uint64(rows[i])]
        low, high = value if value < low else low, value if value > high else high
    if low == high:
        return NO_SPLIT, 0.0
    threshold = low + np.random.random() * (np.float64(high) - low)
    left, squares = 0.0, 0.0
    for c in range(len(packed)):
        summed = 0.0
        for i in range(len(rows)):
            summed += packed[c, i] * (held[i] <= threshold)
        if c == 0:
            left = summed
        else:
            squares += summed * summed
    return squares * total / (left * (total - left)), threshold


@subroutine
def _best_split(
    column: Singles,
    rising: NDArray[np.uint32],
    count: int,
    centred: Floats,
    total: float,
    sums: Floats,
) -> tuple[float, float]:
    """The gain and the threshold, given the node's `count` rows in rising order."""
    for c in range(len(sums)):
        sums[c] = 0.0
    best, threshold, left, first = NO_SPLIT, 0.0, 0.0, 0.0
    for i in range(count - 1):
        row = rising[np.uint64(i)]
        left += centred[row, 0]
        first += centred[row, 1]  # most outcomes have no other, and this stays in a register
        squares, c = first * first, 2
        while c < len(sums):
            sums[c] += centred[row, c]
            squares += sums[c] * sums[c]
            c += 1
        balance = left * (total - left)
        if squares * total > BETTER * best * balance and column[row] < column[rising[i + 1]]:
            best = squares * total / balance
            threshold = (np.float64(column[row]) + column[rising[i + 1]]) / 2
    return best, threshold


@subroutine
def centre(rows: Ints, targets: Floats, weights: Floats, centred: Floats, fitted: Floats) -> float:
    """Fill in a node's rows of `centred` and `fitted`. Returns its weight, or 0 if it is pure."""
    total, impurity = 0.0, 0.0
    for row in rows:
        centred[row, 0] = weights[row]
        total += weights[row]
    for c in range(targets.shape[1]):
        mean = 0.0
        for row in rows:
            mean += weights[row] * targets[row, c]
        mean /= total
        for row in rows:
            error = targets[row, c] - mean
            centred[row, c + 1], fitted[row, c] = weights[row] * error, mean
            impurity += weights[row] * error * error
    return total if impurity > 1e-20 * total else 0.0


@subroutine
def partition(rows: Ints, column: NDArray[Any], threshold: float) -> int:
    """Move the rows that are within the threshold to the front. Returns how many they are."""
    middle = 0
    for i in range(len(rows)):  # written without a branch, which would be mispredicted
        row, first_above = rows[i], rows[middle]
        within = column[row] <= threshold
        rows[i], rows[middle] = (first_above, row) if within else (row, first_above)
        middle += within
    return middle


@kernel(
    *(array("float32", 2), array("uint32", 2), MATRIX, VECTOR),
    *(OUT_INTS, INT, INT, INT, OUT_VECTOR, OUT_MATRIX),
)
def grow_tree(
    values: Singles,
    order: NDArray[np.uint32],
    targets: Floats,
    weights: Floats,
    columns: Ints,
    tried: int,
    depth: int,
    seed: int,
    gains: Floats,
    fitted: Floats,
) -> None:
    """Add each split's gain to its column's, and give every row its leaf's mean in `fitted`.

    `order` sorts each column. If it is empty, thresholds are random and no weight may be 0. Each
    node tries `tried` of `columns`, which get shuffled. Rows of weight 0 are only predicted.
    """
    np.random.seed(seed)
    n, width = targets.shape
    rows, node_of = np.empty(n, np.int64), np.empty(n, np.int64)
    for i in range(n):
        rows[i], node_of[i] = i, -1
    centred, packed = np.empty((n, width + 1)), np.empty((width + 1, n))
    held, rising, sums = np.empty(n, np.float32), np.empty(n + 1, np.uint32), np.empty(width + 1)
    waiting = np.empty((n + 1, 3), np.int64)  # each node's start, stop and level
    waiting[0, 0], waiting[0, 1], waiting[0, 2] = 0, n, 0
    pending, node = 1, 0
    while pending:
        pending, node = pending - 1, node + 1
        start, stop, level = waiting[pending, 0], waiting[pending, 1], waiting[pending, 2]
        node_rows = rows[start:stop]
        total = centre(node_rows, targets, weights, centred, fitted)
        if total == 0 or level == depth:
            continue
        for i in range(len(node_rows)):
            node_of[node_rows[i]] = node if weights[node_rows[i]] > 0 else -1
            for c in range(0 if len(order) else width + 1):
                packed[c, i] = centred[node_rows[i], c]

        best, chosen, threshold = NO_SPLIT, -1, 0.0
        for turn in range(len(columns)):
            if turn >= tried and chosen >= 0:
                break
            if tried < len(columns):
                drawn = turn + int(np.random.random() * (len(columns) - turn))
                columns[turn], columns[drawn] = columns[drawn], columns[turn]
            j = columns[turn]
            if len(order):
                count = 0
                for row in order[j]:  # written without a branch, which would be mispredicted
                    rising[np.uint64(count)] = row
                    count += node_of[row] == node
                gain, cut = _best_split(values[j], rising, count, centred, total, sums)
            else:
                gain, cut = _random_split(values[j], node_rows, packed, total, held)
            if gain >= 0 and gain > BETTER * best:
                best, chosen, threshold = gain, j, cut
        if chosen < 0:
            continue

        gains[chosen] += best
        middle = start + partition(node_rows, values[chosen], threshold)
        for first, last in ((start, middle), (middle, stop)):
            waiting[pending, 0], waiting[pending, 1], waiting[pending, 2] = first, last, level + 1
            pending += 1
