"""Distances between all pairs of rows."""

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Floats
from raysel.kernels.jit import INT, MATRIX, OUT_MATRIX, VECTOR, array, kernel, subroutine
from raysel.kernels.lapack import row_products

Steps = NDArray[np.int32]


@subroutine
def _from_overlaps(overlaps: Floats, sign: float) -> None:
    """Turn the lower triangle into sign x (own + other's own - 2 shared), on both sides."""
    n, self_overlaps = len(overlaps), np.empty(len(overlaps))
    for i in range(n):
        self_overlaps[i] = overlaps[i, i]
    for i in range(n):
        row = overlaps[i]
        for j in range(i + 1):
            row[j] = sign * (self_overlaps[i] + self_overlaps[j] - 2 * row[j])
    for first in range(0, n, 64):  # in strips, whose lines stay in the cache
        for j in range(min(first + 64, n)):
            for i in range(np.uint64(max(first, j)), np.uint64(min(first + 64, n))):
                overlaps[j, i] = overlaps[i, j]


@kernel(MATRIX, OUT_MATRIX)
def squared_euclidean(Z: Floats, out: Floats) -> None:
    row_products(Z, out)
    _from_overlaps(out, 1.0)


@kernel(MATRIX, INT, VECTOR, VECTOR, array("int32", 2, True))
def whole_steps(Z: Floats, start: int, scale: Floats, offset: Floats, out: Steps) -> None:
    """The columns from `start` on, rescaled and rounded down."""
    for i in range(len(Z)):
        row, steps = Z[i, start:], out[i]
        for j in range(len(scale)):
            steps[j] = np.int32(row[j] * scale[j] + offset[j])


@kernel(array("int32", 2), OUT_MATRIX)
def add_maxima(steps: Steps, sums: Floats) -> None:
    """For each pair of rows, add the sum of their larger values. The rows come in fours.

    The upper triangle is left undefined. Whole numbers keep ties exact, and suit SIMD.
    """
    for i in range(0, len(steps), 4):
        a, b, c, d = steps[i], steps[i + 1], steps[i + 2], steps[i + 3]
        for j in range(0, i + 4, 2):
            p, q = steps[j], steps[j + 1]
            ap = bp = cp = dp = aq = bq = cq = dq = np.int32(0)
            for f in range(len(a)):
                ap, aq = np.int32(ap + max(a[f], p[f])), np.int32(aq + max(a[f], q[f]))
                bp, bq = np.int32(bp + max(b[f], p[f])), np.int32(bq + max(b[f], q[f]))
                cp, cq = np.int32(cp + max(c[f], p[f])), np.int32(cq + max(c[f], q[f]))
                dp, dq = np.int32(dp + max(d[f], p[f])), np.int32(dq + max(d[f], q[f]))
            for row, (with_p, with_q) in enumerate(((ap, aq), (bp, bq), (cp, cq), (dp, dq))):
                sums[i + row, j] += with_p
                sums[i + row, j + 1] += with_q


@kernel(OUT_MATRIX)
def maxima_to_manhattan(sums: Floats) -> None:
    """|a - b| is 2 max(a, b) - a - b, and a maximum takes one instruction less."""
    _from_overlaps(sums, -1.0)
