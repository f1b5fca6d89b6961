"""The stability of a selection matrix (Nogueira, Sechidis and Brown 2018; Sechidis et al. 2019)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from raysel.arrays import Floats, Singles
from raysel.errors import InputError
from raysel.metrics.interval import UNDEFINED, Z95, Interval, two_sided_p

NEAR_COPY = 0.9  # the absolute rank correlation from which two features are interchangeable
BLOCK = 2048


def stability(Z: ArrayLike, n_features: int | None = None) -> Interval:
    """1 if every trial chose the same features, about 0 if they chose at random.

    `Z` is trials x features, true where a trial chose a feature. Features that none chose may be
    left out, if `n_features` counts them. Undefined (NaN) if trials choose nothing or everything.
    """
    chosen = np.asarray(Z, dtype=np.float64)
    if chosen.ndim != 2 or len(chosen) < 2 or np.any(chosen * chosen != chosen):
        raise InputError("Stability needs a true-or-false matrix of two or more trials x features.")
    trials, d = len(chosen), n_features or chosen.shape[1]
    frequency, shares = chosen.mean(axis=0), chosen.sum(axis=1) / d
    share = shares.mean()
    if not (chance := share * (1 - share)):
        return UNDEFINED
    value = float(1 - trials / (trials - 1) * (frequency @ (1 - frequency)) / d / chance)
    size_effect = value / 2 * (2 * share * shares - shares - share + 1)
    influence = (chosen @ frequency / d - shares * share + size_effect) / chance
    margin = Z95 * math.sqrt(4 * influence.var() / trials)
    if trials == 2:  # each mirrors the other, so they show no variance
        return Interval(value, min(value, -1.0), 1.0)
    return Interval(value, value - margin, min(value + margin, 1.0))


def standard_error(found: Interval) -> float:
    return (found.value - found.low) / Z95


def stability_test(first: Interval, second: Interval) -> float:
    """The two-sided p-value for equal stability, given two results of `stability`."""
    error = math.hypot(standard_error(first), standard_error(second))
    difference = first.value - second.value
    return two_sided_p(difference / error) if error else float(difference == 0)


def correlation_aware_stability(chosen: Floats, ranks: Singles, distinct: float) -> float:
    """Stability in which a swap between near-copies is no change.

    It is Sechidis's measure, except that chance draws whole groups of near-copies, of which the
    table has `distinct`. `ranks` holds the standardised ranks of `chosen`'s features.
    """
    k, frequency = chosen.sum(axis=1).mean(), chosen.mean(axis=0)
    within = between = 0.0  # pairs of near-copies in one trial, and across two
    for start in range(0, chosen.shape[1], BLOCK):
        block = slice(start, start + BLOCK)
        copies = np.abs(ranks[:, block].T @ ranks) >= NEAR_COPY * len(ranks)
        matched = chosen[:, block] @ copies.astype(np.float64)
        within += float(np.vdot(matched, chosen)) / len(chosen)
        between += float(matched.mean(axis=0) @ frequency)
    chance = within - k * k / distinct
    spread = (within - between) * len(chosen) / (len(chosen) - 1)
    return min(float(1 - spread / chance), 1.0) if chance > 1e-9 else math.nan
