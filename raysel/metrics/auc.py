"""Intervals and tests for the AUC."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from raysel.arrays import Floats, Ints
from raysel.metrics.interval import UNDEFINED, Z95, Interval, share_interval


def delong(scores: Floats, y: Ints, groups: Ints) -> Interval:
    """The AUC with DeLong's interval, in Obuchowski's (1997) form for rows grouped by patient."""
    if y.min() == y.max():
        return UNDEFINED
    value, terms = 0.0, []
    for label, sign in ((1, 1), (0, -1)):
        own, others = sign * scores[y == label], np.sort(sign * scores[y != label])
        beaten = np.searchsorted(others, own) + np.searchsorted(others, own, side="right")
        placements = beaten / (2 * len(others))
        value, patients = placements.mean(), len(np.unique(groups[y == label]))
        sums = np.bincount(groups[y == label], placements - value, groups.max() + 1) / len(own)
        terms.append(sums * math.sqrt(patients / max(patients - 1, 1)))
    if value in (0, 1):  # where DeLong's variance is 0, however few the patients
        return score_interval(float(value), [len(np.unique(groups[y == c])) for c in (0, 1)])
    return share_interval(value, Z95 * math.sqrt(((terms[0] + terms[1]) ** 2).sum()))


def score_interval(
    value: float, patients: Sequence[int], factor: float = 1, added_variance: float = 0
) -> Interval:
    """The true AUCs from which `value` is at most 1.96 standard errors away."""
    truths = np.linspace(0, 1, 2001)
    variance = factor * auc_variance(truths, patients) + added_variance
    near = truths[np.abs(truths - value) <= Z95 * np.sqrt(variance) + 0.00025]
    return Interval(value, min(float(near[0]), value), max(float(near[-1]), value))


def auc_variance(auc: Floats, patients: Sequence[int]) -> Floats:
    """Hanley and McNeil's variance, in Newcombe's (2006) symmetric form."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return np.asarray(auc * (1 - auc) * (1 + (sum(patients) / 2 - 1) * shape) / math.prod(patients))


def overlap_error(values: Floats, test_ratio: float) -> float:
    """The standard error of a mean over trials that share patients (Nadeau and Bengio 2003)."""
    return math.sqrt(values.var(ddof=1) * (1 / len(values) + test_ratio))


def mean_over_trials(aucs: Floats, test_ratio: float) -> Interval:
    margin = stdtrit(len(aucs) - 1, 0.975) * overlap_error(aucs, test_ratio)
    return share_interval(aucs.mean(), margin)


def paired_p(differences: Floats, test_ratio: float) -> float:
    """The corrected resampled t test, two-sided."""
    if not (error := overlap_error(differences, test_ratio)):
        return float(not differences.any())
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))
