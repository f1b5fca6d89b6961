"""Intervals for the AUC, and for other shares of rightly ordered pairs."""

import math
from collections.abc import Sequence

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.interval import UNDEFINED, Z95, Interval, share_interval


def delong(scores: Floats, y: Ints, groups: Ints) -> Interval:
    """The AUC with DeLong's interval, in Obuchowski's (1997) form for rows grouped by patient."""
    if y.min() == y.max():
        return UNDEFINED
    value, terms = 0.0, []
    for label, sign in ((1, 1), (0, -1)):
        members, others = sign * scores[y == label], np.sort(sign * scores[y != label])
        beaten = np.searchsorted(others, members) + np.searchsorted(others, members, side="right")
        placements = beaten / (2 * len(others))
        value, patients = placements.mean(), len(np.unique(groups[y == label]))
        sums = np.bincount(groups[y == label], placements - value, groups.max() + 1) / len(members)
        terms.append(sums * math.sqrt(patients / max(patients - 1, 1)))
    if value in (0, 1):  # where DeLong's variance is 0, however few the patients
        return score_interval(float(value), [len(np.unique(groups[y == c])) for c in (0, 1)])
    return share_interval(value, Z95 * math.sqrt(((terms[0] + terms[1]) ** 2).sum()))


def score_interval(
    value: float, patients: Sequence[int], variance: float = 0, quantile: float = Z95
) -> Interval:
    """The true AUCs from which `value` is at most `quantile` standard errors away.

    The variance follows the truth as Hanley and McNeil's does, so the interval stays inside 0 to 1
    and never shrinks to a point. It is scaled up if `variance`, measured at `value`, is larger.
    """
    truths = np.linspace(0, 1, 2001)
    expected = float(auc_variance(np.asarray(value), patients))
    excess = max(variance / expected, 1) if expected > 0 else 1
    errors = np.sqrt(excess * auc_variance(truths, patients))
    near = truths[np.abs(truths - value) <= quantile * errors + 0.00025]
    return Interval(value, min(float(near[0]), value), max(float(near[-1]), value))


def auc_variance(auc: Floats, patients: Sequence[int]) -> Floats:
    """Hanley and McNeil's variance, in Newcombe's (2006) symmetric form."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return np.asarray(auc * (1 - auc) * (1 + (sum(patients) / 2 - 1) * shape) / math.prod(patients))
