"""Rank-based normal scores, which tame heavy tails."""

from collections.abc import Iterator
from functools import cache
from statistics import NormalDist

import numpy as np

from raysel.arrays import Floats
from raysel.kernels.columns import score_ranks
from raysel.selectors.sample import Sample, once

BLOCK = 256  # columns ranked at once, few enough to stay in the cache


@once
def normal_scores(sample: Sample) -> Floats:
    return rank_scores(sample.Z, _quantiles(len(sample.y)))


def rank_scores(X: Floats, by_half_rank: Floats) -> Floats:
    """Standardised columns of the scores given for ranks 1, 1.5, 2 and so on. Constants are 0."""
    result = np.empty(X.shape)
    for block, scores in ranked_blocks(X, by_half_rank):
        scores -= scores.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.einsum("ij,ij->i", scores, scores) / len(X))
        np.divide(scores.T, np.maximum(spread, 1e-9), out=result[:, block])
    return result


def ranked_blocks(X: Floats, by_half_rank: Floats) -> Iterator[tuple[slice, Floats]]:
    """Runs of columns, with their ranks' scores as a row for each column."""
    for start in range(0, X.shape[1], BLOCK):
        columns = np.ascontiguousarray(X[:, start : start + BLOCK].T)
        scores = np.empty(columns.shape)
        score_ranks(columns, columns.argsort(axis=1), by_half_rank, scores)
        yield slice(start, start + BLOCK), scores


@cache
def _quantiles(n: int) -> Floats:
    return np.array([NormalDist().inv_cdf((half + 1) / (2 * n)) for half in range(2 * n - 1)])
