"""What clinical and adjusting variables give beside their own values: curves, and marks of gaps.

A straight line in tumour volume leaves the effect of its logarithm unexplained, and any feature
that echoes volume would get the credit for that.
"""

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
from scipy.special import ndtri

from raysel.arrays import Floats, Ints
from raysel.preprocessing.scaling import NO_COLUMNS, Scaling

# Evenly spaced in normal scores, so that the long tail of a skewed variable is followed too.
KNOT_SHARES = np.array([NormalDist().cdf(z) for z in np.linspace(-2.2, 2.2, 9)])
CURVES = 4  # of each variable


@dataclass(frozen=True, eq=False)
class Terms:
    """Standardised columns, each a function of one covariate that is straight between knots."""

    covariates: Ints = field(default_factory=NO_COLUMNS.copy)
    knots: Floats = field(default_factory=lambda: np.empty(0))  # terms x knots, in own units
    values: Floats = field(default_factory=lambda: np.empty(0))  # at the knots; level beyond them
    if_missing: Floats = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.covariates)

    def marks_gaps(self, term: int) -> bool:
        return not np.ptp(self.values[term])

    def apply(self, covariates: Floats) -> Floats:
        columns = np.empty((len(covariates), len(self)))
        for term, covariate in enumerate(self.covariates):
            values = covariates[:, covariate]
            columns[:, term] = np.interp(values, self.knots[term], self.values[term])
            columns[np.isnan(values), term] = self.if_missing[term]
        return columns


def fit_covariate_scaling(covariates: Floats) -> Scaling:
    """A gap takes the median. Between two values it takes the mean, and so counts as neither."""
    fill, mean, deviation = np.zeros((3, covariates.shape[1]))
    for place, values in enumerate(covariates.T):
        known = values[~np.isnan(values)]
        if len(known):
            fill[place] = np.median(known) if len(np.unique(known)) > 2 else known.mean()
        filled = np.where(np.isnan(values), fill[place], values)
        mean[place], deviation[place] = filled.mean(), filled.std()
    is_constant = deviation <= 1e-14 * np.abs(mean)  # it keeps its place, and is 0 on these rows
    return Scaling(fill, mean, np.where(is_constant, 1, deviation))


def fit_terms(covariates: Floats, fill: Floats) -> Terms:
    """Curves of each variable that has over two values, and a mark of each one's gaps."""
    found: list[tuple[int, Floats, Floats, float]] = []
    for place, values in enumerate(covariates.T):
        gaps = np.isnan(values)
        known = np.sort(values[~gaps])
        if not len(known):
            continue
        knots = known[(KNOT_SHARES * len(known)).astype(np.int64)]
        for curve in rank_curves(knots, known, min(CURVES, len(np.unique(knots)) - 2)).T:
            found.append((place, knots, curve, np.interp(fill[place], knots, curve)))
        if gaps.any():
            found.append((place, knots, np.zeros(len(knots)), 1.0))
    if not found:
        return Terms()
    raw = Terms(*map(np.array, zip(*found, strict=True)))
    columns = raw.apply(covariates)
    mean, deviation = columns.mean(axis=0), np.maximum(columns.std(axis=0), 1e-9)
    values = (raw.values - mean[:, None]) / deviation[:, None]
    return Terms(raw.covariates, raw.knots, values, (raw.if_missing - mean) / deviation)


def rank_curves(values: Floats, rising: Floats, count: int) -> Floats:
    """`count` smooth functions of the ranks of `values` among `rising`, the plainest first.

    The normal score stands for a logarithm or a power, its square for a U, and cosines for others.
    """
    shares = sum(rising.searchsorted(values, side) for side in ("left", "right")) / 2 / len(rising)
    scores = ndtri(shares)
    curves = [scores, scores**2, *(np.cos(np.pi * k * shares) for k in range(1, count - 1))]
    return np.column_stack(curves)[:, : max(count, 0)]
