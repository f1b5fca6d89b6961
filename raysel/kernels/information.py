"""Mutual information between binned columns and the classes."""

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import INT, INTS, OUT_VECTOR, VECTOR, array, kernel


@kernel(array("uint8", 2), INT, INTS, INTS, VECTOR, OUT_VECTOR)
def conditional_entropy(
    codes: NDArray[np.uint8], bins: int, given: Ints, y: Ints, x_log_x: Floats, out: Floats
) -> None:
    """H(y | column, given) for each row of `codes`, in nats. `x_log_x` is a table up to n."""
    classes, contexts = 0, 0
    for i in range(len(y)):
        classes, contexts = max(classes, y[i] + 1), max(contexts, given[i] + 1)
    counts, base = np.empty(contexts * bins * classes, np.int64), np.empty(len(y), np.uint64)
    for i in range(len(y)):
        base[i] = given[i] * bins * classes + y[i]
    for j in range(len(codes)):
        for cell in range(len(counts)):
            counts[cell] = 0
        for i in range(len(y)):
            counts[base[i] + codes[j, i] * np.uint64(classes)] += 1
        entropy = 0.0
        for cell in range(0, len(counts), classes):
            total = 0
            for label in range(classes):
                total += counts[cell + label]
                entropy -= x_log_x[counts[cell + label]]
            entropy += x_log_x[total]
        out[j] = entropy / len(y)
