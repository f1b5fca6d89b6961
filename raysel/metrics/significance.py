"""P-values of single features, and their correction for multiplicity."""

import numpy as np
from scipy.special import ndtr

from raysel.arrays import Floats, Ints, Singles

FLIPS = 1999
BLOCK = 1024  # columns


def rank_sum_p(ranks: Singles, residuals: Floats, groups: Ints) -> Floats:
    """The two-sided p-value of each column of centred ranks against the outcome's residuals.

    For two classes it is Mann-Whitney's, by the normal approximation. Where patients have several
    rows, the variance is taken over patients. Of several columns of residuals the best counts,
    by Bonferroni's rule.
    """
    largest = np.zeros(ranks.shape[1])
    for outcome in residuals.T.astype(np.float32):
        if groups.max() + 1 == len(groups):
            variance = (outcome @ outcome) * np.einsum("ij,ij->j", ranks, ranks) / (len(groups) - 1)
        else:
            variance = (_sums_by(groups, outcome[:, None] * ranks) ** 2).sum(axis=0)
        z = np.abs(outcome @ ranks) / np.sqrt(variance.astype(float) + 1e-300)
        largest = np.maximum(largest, z)
    return np.asarray(np.minimum(2 * ndtr(-largest) * residuals.shape[1], 1))


def family_wise_p(
    scores: Singles,
    residuals: Floats,
    groups: Ints,
    random: np.random.Generator,
    variance_left: Floats | None = None,
) -> Floats:
    """For each column, how often the best of all columns looks as good when nothing is related.

    It is Westfall and Young's correction, on score tests whose patients' signs are flipped
    (Hemerik et al. 2020). Near-copies flip together, so they are charged for as one.
    Residuals are smaller than errors, by each row's `variance_left`, which the flips make up for.
    """
    signs = random.choice(np.array([-1, 1], np.float32), size=(FLIPS + 1, groups.max() + 1))
    signs[0] = 1
    if variance_left is not None:
        residuals = residuals / np.sqrt(variance_left)[:, None]
        signs[0] = np.sqrt(np.bincount(groups, variance_left) / np.bincount(groups))
    sizes = np.bincount(groups).astype(np.float32)[:, None]
    observed, best = np.zeros(scores.shape[1], np.float32), np.zeros(FLIPS + 1, np.float32)
    for start in range(0, scores.shape[1], BLOCK):
        block = scores[:, start : start + BLOCK]
        strengths = np.zeros((FLIPS + 1, block.shape[1]), np.float32)
        spreads = np.square(_sums_by(groups, block) / sizes).sum(axis=0)
        for outcome in residuals.T.astype(np.float32):
            parts = _sums_by(groups, outcome[:, None] * block)
            variances = np.einsum("ij,ij->j", parts, parts) + np.float32(1e-30)
            squares = np.square(signs @ (parts / np.sqrt(variances)))
            strengths += squares
            # A rare value that no case happens to have shows too little variance of its own.
            usual = np.square(np.bincount(groups, outcome)).mean() * spreads
            observed[start : start + BLOCK] += squares[0] * variances / np.maximum(variances, usual)
        best = np.maximum(best, strengths.max(axis=1))
    below = np.searchsorted(np.sort(best), observed * np.float32(1 - 1e-5))
    return np.asarray(1 - below / (FLIPS + 1))


def _sums_by(groups: Ints, values: Singles) -> Singles:
    if groups.max() + 1 == len(groups):
        return values
    order = np.argsort(groups, kind="stable")
    return np.add.reduceat(values[order], np.flatnonzero(np.diff(groups[order], prepend=-1)))


def holm(p: Floats) -> Floats:
    """Adjusted p-values that bound the chance of any false finding."""
    order, adjusted = np.argsort(p)[: np.count_nonzero(~np.isnan(p))], np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(adjusted, 1))
