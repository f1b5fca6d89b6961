"""Columns replaced by scores of their ranks, a block at a time so that no table is copied."""

from collections.abc import Iterator
from functools import cache
from statistics import NormalDist

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels.columns import score_ranks

BLOCK = 256  # columns, few enough to stay in the cache


def ranked_blocks(X: Floats, by_half_rank: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Columns as rows, and the scores that `by_half_rank` gives for ranks 1, 1.5, 2 and so on."""
    for start in range(0, X.shape[1], BLOCK):
        columns = np.ascontiguousarray(X[:, start : start + BLOCK].T)
        scores = np.empty(columns.shape)
        score_ranks(columns, argsort_rows(columns), by_half_rank, scores)
        yield columns, scores


def argsort_rows(rows: Floats) -> Ints:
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


def standardised_ranks(X: Floats, by_half_rank: Floats | None = None) -> Singles:
    """Each column's ranks, or their scores. The ranks' mean products are Spearman's rho."""
    table = np.arange(2.0 * len(X) - 1) if by_half_rank is None else by_half_rank
    rows = np.empty(X.shape[::-1], dtype=np.float32)
    for number, (_, scores) in enumerate(ranked_blocks(X, table)):
        rows[number * BLOCK : (number + 1) * BLOCK] = standardise_rows(scores)
    return rows.T
