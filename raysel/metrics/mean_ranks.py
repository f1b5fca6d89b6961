"""Methods compared over many studies (Demšar 2006)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import chi2, rankdata, studentized_range

from raysel.arrays import Floats


class MeanRanks(NamedTuple):
    ranks: Floats  # 1 is best
    friedman_p: float
    critical_difference: float  # Nemenyi's, at 5%


def mean_ranks(values: Floats) -> MeanRanks:
    """`values` is studies x methods, and higher is better."""
    studies, methods = values.shape
    ranks = rankdata(-values.round(12), axis=1)
    centred = ranks - (methods + 1) / 2
    spread = np.square(centred).sum()  # which allows for ties
    statistic = (methods - 1) * np.square(centred.sum(axis=0)).sum() / spread if spread else 0
    error = math.sqrt(methods * (methods + 1) / (12 * studies))
    return MeanRanks(
        ranks.mean(axis=0),
        float(chi2.sf(statistic, methods - 1)),
        float(studentized_range.ppf(0.95, methods, np.inf) * error),
    )
