"""Columns replaced by scores of their ranks, a block at a time so that no table is copied."""

from collections.abc import Iterator
from functools import cache
from statistics import NormalDist

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.columns import score_ranks

BLOCK = 256  # columns, few enough to stay in the cache


def ranked_blocks(X: Floats, by_half_rank: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Columns as rows, and the scores that `by_half_rank` gives for ranks 1, 1.5, 2 and so on."""
    for start in range(0, X.shape[1], BLOCK):
        columns = np.ascontiguousarray(X[:, start : start + BLOCK].T)
        scores = np.empty(columns.shape)
        score_ranks(columns, _argsort(columns), by_half_rank, scores)
        yield columns, scores


def _argsort(rows: Floats) -> Ints:
    """Three times faster than NumPy's: each value carries its place in its last, noisy bits."""
    mask = (1 << rows.shape[1].bit_length()) - 1
    keys: Ints = rows.view(np.int64) & ~mask
    keys |= np.arange(rows.shape[1])
    keys.view(np.float64).sort(axis=1)
    keys &= mask
    return keys


def standardise_rows(rows: Floats) -> Floats:
    """In place. A constant row becomes 0."""
    rows -= rows.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1])
    rows *= 1 / np.maximum(spreads, 1e-9)[:, None]
    return rows


@cache
def normal_scores(n: int) -> Floats:
    return np.array([NormalDist().inv_cdf((half + 1) / (2 * n)) for half in range(2 * n - 1)])
