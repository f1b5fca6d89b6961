"""Distances between rows, nearest neighbours, and sums over them."""

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import (
    INT_MATRIX,
    INTS,
    MATRIX,
    OUT_INT_MATRIX,
    OUT_MATRIX,
    OUT_VECTOR,
    array,
    kernel,
)

TIE = 1e-9  # distances this close count as equal, and the earlier row wins


@kernel(MATRIX, INTS, INTS, OUT_INT_MATRIX)
def nearest(distances: Floats, groups: Ints, candidates: Ints, out: Ints) -> None:
    """Each row's nearest candidates from other patients, nearest first; -1 where they run out."""
    k = out.shape[1]
    held = np.empty(k)
    for i in range(len(out)):
        for slot in range(k):
            held[slot], out[i, slot] = np.inf, -1
        for j in candidates:
            distance = distances[i, j] + TIE
            if distance < held[k - 1] and groups[j] != groups[i]:
                slot = k - 1
                while slot > 0 and distance < held[slot - 1]:
                    held[slot], out[i, slot] = held[slot - 1], out[i, slot - 1]
                    slot -= 1
                held[slot], out[i, slot] = distances[i, j], j


@kernel(array("int32", 2), OUT_MATRIX)
def add_maxima(steps: NDArray[np.int32], sums: Floats) -> None:
    """For each pair of an even number of rows, add the sum of their larger values.

    The lower triangle is left undefined. Whole numbers keep ties exact, and suit SIMD.
    """
    for i in range(0, len(steps), 2):
        for j in range(i, len(steps), 2):
            a, b, c, d = steps[i], steps[i + 1], steps[j], steps[j + 1]
            ac = ad = bc = bd = np.int32(0)
            for f in range(len(a)):
                ac = np.int32(ac + max(a[f], c[f]))
                ad = np.int32(ad + max(a[f], d[f]))
                bc = np.int32(bc + max(b[f], c[f]))
                bd = np.int32(bd + max(b[f], d[f]))
            sums[i, j] += ac
            sums[i, j + 1] += ad
            sums[i + 1, j] += bc
            sums[i + 1, j + 1] += bd


@kernel(OUT_MATRIX)
def maxima_to_manhattan(sums: Floats) -> None:
    """|a - b| is 2 max(a, b) - a - b, and a maximum takes one instruction less."""
    own = np.empty(len(sums))
    for i in range(len(sums)):
        own[i] = sums[i, i]
    for first in range(0, len(sums), 8):  # in strips, which mirror a cache line at a time
        for j in range(first, len(sums)):
            for i in range(first, min(first + 8, j + 1)):
                sums[i, j] = sums[j, i] = 2 * sums[i, j] - own[i] - own[j]


@kernel(MATRIX, INT_MATRIX, MATRIX, OUT_VECTOR)
def add_differences(Z: Floats, neighbours: Ints, weights: Floats, out: Floats) -> None:
    """Add each column's weighted absolute differences between rows and their neighbours."""
    for i in range(len(Z)):
        row = Z[i]
        for slot in range(0, neighbours.shape[1], 2):  # two at once halve the writes
            last = min(slot + 1, neighbours.shape[1] - 1)
            one, two = Z[neighbours[i, slot]], Z[neighbours[i, last]]
            first, second = weights[i, slot], weights[i, last] * (last > slot)
            for f in range(len(row)):
                out[f] += first * abs(row[f] - one[f]) + second * abs(row[f] - two[f])


@kernel(INT_MATRIX, MATRIX, MATRIX)
def graph_product(neighbours: Ints, weights: Floats, Z: Floats) -> Floats:
    """(A + A') Z, where A holds `weights` at `neighbours`."""
    out = np.zeros(Z.shape)
    for i in range(len(Z)):
        for slot in range(neighbours.shape[1]):
            j, weight = neighbours[i, slot], weights[i, slot]
            for f in range(Z.shape[1]):
                out[i, f] += weight * Z[j, f]
            for f in range(Z.shape[1]):
                out[j, f] += weight * Z[i, f]
    return out


@kernel(MATRIX, INT_MATRIX, OUT_MATRIX)
def add_local_scatter(distances: Floats, neighbours: Ints, out: Floats) -> None:
    """Add H (G + I)^-1 H for each row's neighbourhood, with G its centred Gram matrix."""
    width = neighbours.shape[1] + 1
    members, means, block = np.empty(width, np.int64), np.empty(width), np.empty((width, width))
    for i in range(len(distances)):
        members[0], size = i, 1
        for j in neighbours[i]:
            if j >= 0:
                members[size] = j
                size += 1
        grand = 0.0
        for a in range(size):
            means[a] = 0.0
            for b in range(size):
                block[a, b] = distances[members[a], members[b]]
                means[a] += block[a, b] / size
            grand += means[a] / size
        for a in range(size):
            for b in range(size):
                block[a, b] = (means[a] + means[b] - grand - block[a, b]) / 2 + (a == b)
        for a in range(size):  # Gauss-Jordan inversion in place
            pivot = 1 / block[a, a]
            block[a, a] = 1.0
            for b in range(size):
                block[a, b] *= pivot
            for other in range(size):
                if other != a:
                    factor, block[other, a] = block[other, a], 0.0
                    for b in range(size):
                        block[other, b] -= factor * block[a, b]
        for a in range(size):
            for b in range(size):
                out[members[a], members[b]] += block[a, b] - 1 / size
