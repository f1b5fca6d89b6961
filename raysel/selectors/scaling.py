"""The preprocessing that is fitted on training rows: fill gaps, drop constants, standardise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.columns import column_moments, standardize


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

    @classmethod
    def fit(cls, X: Floats, rows: Ints, gaps: Ints) -> Self:
        """`gaps` are the columns that will ever need a fill."""
        work = np.zeros((5, X.shape[1]))
        if len(gaps):
            work[0, gaps] = medians(X[np.ix_(rows, gaps)])
        column_moments(X, rows, work[0], work[1:])
        columns = np.flatnonzero(work[2])
        return cls(columns, work[:3].take(columns, axis=1))

    def take(self, positions: Ints) -> "Scaling":
        return Scaling(self.columns[positions], self.statistics.take(positions, axis=1))

    def apply(self, X: Floats, rows: Ints) -> Floats:
        Z = np.empty((len(rows), len(self.columns)))
        standardize(X, rows, self.columns, self.statistics, Z)
        return Z
