"""Entropies of binned columns, from which every information measure follows."""

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import INT, INTS, OUT_MATRIX, VECTOR, array, kernel


@kernel(array("uint8", 2), INT, INTS, INTS, VECTOR, OUT_MATRIX)
def joint_entropies(
    codes: NDArray[np.uint8], bins: int, given: Ints, y: Ints, x_log_x: Floats, out: Floats
) -> None:
    """H(column, given) and H(column, given, y) for each row of `codes`, in nats.

    `x_log_x` is a table up to the number of rows.
    """
    n, classes, contexts = len(y), 0, 0
    for i in range(n):
        classes, contexts = max(classes, y[i] + 1), max(contexts, given[i] + 1)
    cells = contexts * bins
    counts, base = np.empty(classes * cells, np.uint32), np.empty(n, np.uint64)
    for i in range(n):
        base[i] = y[i] * cells + given[i] * bins
    for j in range(len(codes)):
        for cell in range(len(counts)):
            counts[cell] = 0
        for i in range(n):
            counts[base[i] + codes[j, i]] += 1
        without_y = with_y = x_log_x[n]
        for cell in range(cells):
            total = np.uint64(0)
            for label in range(classes):
                count = counts[np.uint64(label * cells + cell)]
                total += count
                with_y -= x_log_x[count]
            without_y -= x_log_x[total]
        out[0, j], out[1, j] = without_y / n, with_y / n
