"""Forward selection by a criterion that depends on the columns chosen so far."""

from collections.abc import Callable, Sequence

import numpy as np

from raysel.arrays import Floats
from raysel.selectors.method import Selection, ranked


def forward(
    relevance: Floats,
    k: int,
    merits: Callable[[Floats, int], Floats],
    term: Callable[[int], Floats],
    combine: np.ufunc = np.add,
) -> Selection:
    """Take the most relevant column, then the best by `merits(total, size)`, k in all.

    `total` combines `term(column)` over the `size` columns chosen.
    """
    chosen, total = [first_best(relevance)], None
    while len(chosen) < min(k, len(relevance)):
        latest = term(chosen[-1])
        total = latest if total is None else combine(total, latest)
        chosen.append(first_best(merits(total, len(chosen)), chosen))
    return led_by(chosen, relevance)


def first_best(merits: Floats, taken: Sequence[int] = ()) -> int:
    """Of merits that differ by rounding noise, the first."""
    free = merits.copy()
    free[list(taken)] = -np.inf
    best = free.max()
    return int((free >= best - 1e-10 * max(abs(best), 1)).argmax())


def led_by(chosen: Sequence[int], relevance: Floats, most: int | None = None) -> Selection:
    """The chosen columns score their number down to 1, and the rest below 1 by their relevance."""
    scores = np.tanh(relevance) - 1
    scores[list(chosen)] = np.arange(len(chosen), 0, -1)
    return ranked(scores, most)
