"""Two-group p-values, and their correction for multiplicity."""

import numpy as np
from scipy.special import ndtr

from raysel.arrays import Floats, Ints, Singles


def rank_sum_p(ranks: Singles, y: Ints, groups: Ints) -> Floats:
    """The two-sided Mann-Whitney p-value for each column of centred ranks (normal approximation).

    Where patients have several rows, the variance is taken over patients.
    """
    outcome = (y - y.mean()).astype(np.float32)
    statistic, patients = outcome @ ranks, groups.max() + 1
    if patients == len(y):
        variance = (outcome @ outcome) * np.einsum("ij,ij->j", ranks, ranks) / (len(y) - 1)
    else:
        by_patient = np.zeros((patients, len(y)), dtype=np.float32)
        by_patient[groups, np.arange(len(y))] = outcome
        variance = ((by_patient @ ranks) ** 2).sum(axis=0)
    return np.asarray(2 * ndtr(-np.abs(statistic) / np.sqrt(variance.astype(float) + 1e-300)))


def holm(p: Floats) -> Floats:
    """Adjusted p-values that bound the chance of any false finding."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
