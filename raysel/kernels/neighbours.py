"""Nearest neighbours, and sums over them.

`neighbours` has a line for each row, nearest first. Where they run out, the row itself stands in.
"""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import (
    INT_MATRIX,
    INTS,
    MATRIX,
    OUT_INT_MATRIX,
    OUT_MATRIX,
    OUT_VECTOR,
    kernel,
    subroutine,
)

PLACE = 2**22 - 1  # a distance's last bits, which give way to its row: the earlier wins a tie
FAR = np.float64(1e300).view(np.int64) & ~PLACE
CACHED_CELLS = 2**16


@kernel(MATRIX, INTS, INTS, OUT_INT_MATRIX)
def nearest(distances: Floats, groups: Ints, candidates: Ints, out: Ints) -> None:
    """Each row's nearest candidates from other patients. The distances must be symmetric.

    A candidate sinks through all rows' lists at once, with SIMD and without a branch.
    """
    n, k = out.shape
    held, sinking = np.empty((k, n)), np.empty(n)
    for slot in range(k):
        for i in range(n):
            held[slot, i] = np.int64(FAR | i).view(np.float64)
    for j in candidates:
        row, group = distances[j], groups[j]
        for i in range(n):
            bits = (np.float64(row[i] + 1).view(np.int64) + PLACE // 2) & ~PLACE | j
            sinking[i] = np.int64(FAR | i if groups[i] == group else bits).view(np.float64)
        for slot in range(k):
            for i in range(n):
                old, new = held[slot, i], sinking[i]
                held[slot, i], sinking[i] = new if new < old else old, old if new < old else new
    for i in range(n):
        for slot in range(k):
            out[i, slot] = np.float64(held[slot, i]).view(np.int64) & PLACE


@kernel(MATRIX, INT_MATRIX, MATRIX, OUT_VECTOR)
def add_differences(Z: Floats, neighbours: Ints, weights: Floats, out: Floats) -> None:
    """Add each column's weighted absolute differences between rows and their neighbours."""
    width = max(CACHED_CELLS // len(Z) // 32, 8) * 32
    for start in range(0, Z.shape[1], width):
        sums = out[start : start + width]
        for i in range(len(Z)):
            row, near, weight = Z[i, start:], neighbours[i], weights[i]
            for at in range(0, len(near) - 3, 4):  # four at once quarter the writes
                a, b = Z[near[at], start:], Z[near[at + 1], start:]
                c, d = Z[near[at + 2], start:], Z[near[at + 3], start:]
                p, q, r, s = weight[at], weight[at + 1], weight[at + 2], weight[at + 3]
                for f in range(len(sums)):
                    first = p * abs(row[f] - a[f]) + q * abs(row[f] - b[f])
                    sums[f] += first + r * abs(row[f] - c[f]) + s * abs(row[f] - d[f])
            for at in range(len(near) - len(near) % 4, len(near)):
                a, p = Z[near[at], start:], weight[at]
                for f in range(len(sums)):
                    sums[f] += p * abs(row[f] - a[f])


@kernel(MATRIX, INT_MATRIX, OUT_MATRIX, OUT_VECTOR)
def heat_weights(distances: Floats, neighbours: Ints, weights: Floats, degrees: Floats) -> None:
    """A heat kernel as wide as the mean distance. Mutual neighbours each hold half of a weight."""
    (n, k), total, found = neighbours.shape, 0.0, 0
    for i in range(n):
        degrees[i] = 1e-15
        for j in neighbours[i]:
            total, found = total + distances[i, j], found + (j != i)
    width = max(total / max(found, 1), 1e-6)
    for i in range(n):
        for slot in range(k):
            j, holders = neighbours[i, slot], 1
            for other in neighbours[j]:
                holders += other == i
            weight = np.exp(-min(distances[i, j] / (2 * width), 30.0)) * (j != i) / holders
            weights[i, slot] = weight
            degrees[i] += weight
            degrees[j] += weight


@subroutine
def add_graph_product(neighbours: Ints, weights: Floats, vector: Floats, out: Floats) -> None:
    """Add (A + A') vector, where A holds `weights` at `neighbours`."""
    for i in range(len(vector)):
        entry, gathered = vector[i], 0.0
        for slot in range(neighbours.shape[1]):
            j, weight = np.uint64(neighbours[i, slot]), weights[i, slot]
            gathered += weight * vector[j]
            out[j] += weight * entry
        out[i] += gathered


@kernel(INT_MATRIX, MATRIX, MATRIX)
def neighbour_sums(neighbours: Ints, weights: Floats, Z: Floats) -> Floats:
    """A Z, where A holds `weights` at `neighbours`."""
    out = np.zeros(Z.shape)
    for i in range(len(Z)):
        sums, k = out[i], neighbours.shape[1]
        for slot in range(0, k, 2):  # two at once halve the writes
            last = min(slot + 1, k - 1)
            a, b = Z[neighbours[i, slot]], Z[neighbours[i, last]]
            p, q = weights[i, slot], weights[i, last] * (last > slot)
            for f in range(len(sums)):
                sums[f] += p * a[f] + q * b[f]
    return out
