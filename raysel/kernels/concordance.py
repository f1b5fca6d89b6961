"""How often scores put pairs of rows in the right order."""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import INT_MATRIX, INTS, MATRIX, OUT_MATRIX, VECTOR, kernel, subroutine

TIE = 1e-12  # decisions that are equal on paper differ by rounding, as with binary features


@kernel(VECTOR, INTS)
def auc(scores: Floats, y: Ints) -> float:
    """The area under the ROC curve, with ties as halves. NaN if a class is absent.

    It visits every pair, which beats sorting on the few rows of a search's inner test.
    """
    twice_won, positives = 0, 0
    for i in range(len(y)):
        if y[i] == 1:
            positives += 1
            score = scores[i]
            for j in range(len(y)):
                twice_won += (y[j] == 0) * (np.int64(score > scores[j]) + (score >= scores[j]))
    return twice_won / (2.0 * positives * (len(y) - positives))


@subroutine
def _insert(tree: Floats, rank: int, weight: float) -> None:
    while rank < len(tree):
        tree[rank] += weight
        rank += rank & -rank


@subroutine
def _weight_below(tree: Floats, rank: int) -> float:
    """The weight at lower ranks, and half of that at this one."""
    total = 0.0
    for at in (rank, rank - 1):
        while at > 0:
            total += tree[at]
            at -= at & -at
    return total / 2


@kernel(MATRIX, INT_MATRIX, INTS, INTS, VECTOR, OUT_MATRIX, OUT_MATRIX)
def count_wins(
    scores: Floats,
    rising: Ints,
    site_bounds: Ints,
    first_later: Ints,
    weights: Floats,
    as_earlier: Floats,
    as_later: Floats,
) -> None:
    """For each set of scores and row, the weight of its pairs in which the earlier scores higher.

    Rows lie in order of site and time, and `rising` sorts each set. Row i pairs with those of its
    site from `first_later[i]` on, at `weights[i]` a pair. Two Fenwick trees make it n log n.
    """
    n = scores.shape[1]
    ranks, tree = np.empty(n, np.int64), np.empty(n + 1)
    for s in range(len(scores)):
        rank = 0
        for place in range(n):
            row = rising[s, place]
            if place == 0 or scores[s, row] - scores[s, rising[s, place - 1]] > TIE:
                rank += 1
            ranks[row] = rank
        for site in range(len(site_bounds) - 1):
            start, stop = site_bounds[site], site_bounds[site + 1]
            for at in range(n + 1):
                tree[at] = 0.0
            entered = stop
            for i in range(stop - 1, start - 1, -1):
                as_earlier[s, i] = 0.0
                if weights[i] > 0:
                    while entered > first_later[i]:
                        entered -= 1
                        _insert(tree, ranks[entered], 1.0)
                    as_earlier[s, i] = weights[i] * _weight_below(tree, ranks[i])
            for at in range(n + 1):
                tree[at] = 0.0
            entered, total = start, 0.0
            for j in range(start, stop):
                while entered < stop and first_later[entered] <= j:
                    if weights[entered] > 0:
                        _insert(tree, ranks[entered], weights[entered])
                        total += weights[entered]
                    entered += 1
                as_later[s, j] = total - _weight_below(tree, ranks[j]) if total else 0.0
