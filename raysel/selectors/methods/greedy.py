"""Forward selection by a criterion that depends on the columns chosen so far."""

from collections.abc import Callable

import numpy as np

from raysel.arrays import Floats
from raysel.selectors.method import Selection, ranked


def forward(
    relevance: Floats,
    k: int,
    merits: Callable[[Floats, int], Floats],
    term: Callable[[int], Floats],
) -> Selection:
    """Take the most relevant column, then the best by `merits(total, size)`, k in all.

    `total` sums `term(column)` over the `size` columns chosen. They score k down to 1, and the rest
    score below 1 by their relevance.
    """
    scores = np.tanh(relevance) - 1
    total, current = np.zeros(len(relevance)), relevance
    for size in range(1, min(k, len(relevance)) + 1):
        column = int(np.where(scores > 0, -np.inf, np.arcsinh(current).round(10)).argmax())
        scores[column] = k + 1 - size
        if size < k:
            total += term(column)
            current = merits(total, size)
    return ranked(scores)
