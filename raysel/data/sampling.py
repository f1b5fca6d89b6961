"""Small array helpers for a fast first look at a table."""

from typing import NamedTuple

import numpy as np

from raysel.arrays import Flags, Floats, Ints

ROWS_FOR_CALLS, MOST_CALLS = 200, 3


def spread(count: int, most: int) -> Ints:
    """Up to `most` places out of `count`, evenly apart."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def midranks(values: Floats) -> Floats:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - counts / 2)[places]
    return ranks


class RankShift(NamedTuple):
    share: float  # of the pairs in which the marked row has the higher value
    z: float


def rank_shift(values: Floats, marked: Flags) -> RankShift:
    """Mann and Whitney's comparison of the marked rows with the others."""
    known = ~np.isnan(values)
    ranks, marked = midranks(values[known]), marked[known]
    if marked.all() or not marked.any() or not ranks.std():
        return RankShift(0.5, 0.0)
    share = 0.5 + (ranks[marked].mean() - ranks[~marked].mean()) / len(ranks)
    return RankShift(
        float(share), float(np.corrcoef(ranks, marked)[0, 1] * np.sqrt(len(ranks) - 1))
    )


def distinct_counts(block: Floats) -> Ints:
    """How many different numbers each column holds."""
    ordered = np.sort(block, axis=0)
    counts: Ints = (ordered[1:] > ordered[:-1]).sum(axis=0) + ~np.isnan(ordered[0])
    return counts


def are_calls(X: Floats) -> bool:
    """Whether no column has over three values, as with genotypes or symptoms."""
    return bool(distinct_counts(X[spread(len(X), ROWS_FOR_CALLS)]).max() <= MOST_CALLS)
