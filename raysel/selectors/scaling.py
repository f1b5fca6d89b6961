"""The preprocessing that is fitted on training rows: fill gaps, drop constants, standardise."""

from dataclasses import dataclass

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.errors import InputError
from raysel.kernels.columns import standardize
from raysel.selectors.moments import Moments

ROUNDING_NOISE = 1e-14


def columns_with_gaps(X: Floats) -> Ints:
    return np.flatnonzero(np.isnan(X.min(axis=0)))


def medians(X: Floats) -> Floats:
    """Each column's median, without its gaps; 0 for an empty column."""
    rising, known = np.sort(X, axis=0), np.count_nonzero(~np.isnan(X), axis=0)
    columns = np.arange(X.shape[1])
    middle: Floats = (rising[(known - 1) // 2, columns] + rising[known // 2, columns]) / 2
    return np.nan_to_num(middle)


@dataclass(frozen=True)
class Scaling:
    columns: Ints  # those that vary on the training rows
    statistics: Floats  # the fill, mean and deviation of each, as three rows

    def take(self, positions: Ints) -> "Scaling":
        return Scaling(self.columns[positions], self.statistics.take(positions, axis=1))

    def apply(self, X: Floats, rows: Ints) -> Floats:
        Z = np.empty((len(rows), len(self.columns)))
        standardize(X, rows, self.columns, self.statistics, Z)
        return Z


def fit_scaling(X: Floats, rows: Ints, y: Ints, gaps: Ints | None) -> tuple[Scaling, Moments]:
    """The scaling of these rows, and their moments after it.

    `gaps` are the columns that will ever need a fill, if not just those with a gap in these rows.
    """
    counts, means, squares = Moments.of(X, rows, y)
    if gaps is None:
        gaps = np.flatnonzero(~np.isfinite(squares.sum(axis=0)))
    fill = np.zeros(X.shape[1])
    if len(gaps):
        part = np.ascontiguousarray(X[np.ix_(rows, gaps)])
        if np.isinf(part).any():
            raise InputError("X contains infinity. Replace it with NaN, which counts as missing.")
        fill[gaps] = medians(part)
        filled = np.where(np.isnan(part), fill[gaps], part)
        _, means[:, gaps], squares[:, gaps] = Moments.of(filled, np.arange(len(rows)), y)
    shares = counts[:, 0] / len(rows)
    mean = shares @ means
    means -= mean
    deviation = np.sqrt(shares @ means**2 + squares.sum(axis=0) / len(rows))
    varying = np.flatnonzero(np.isfinite(deviation) & (deviation > ROUNDING_NOISE * np.abs(mean)))
    scaling = Scaling(varying, np.array([fill, mean, deviation]).take(varying, axis=1))
    _, means, squares = Moments(counts, means, squares).take(varying)
    scale = 1 / scaling.statistics[2]
    return scaling, Moments(counts, means * scale, squares * scale**2)
