"""Class means and spreads. One pass gives both a table's scaling and its univariate scores."""

from typing import NamedTuple, Self

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.columns import class_sums

NO_SPREAD = 1e-20  # standardised classes with less spread than this are each constant


class Moments(NamedTuple):
    counts: Floats  # classes x 1
    means: Floats  # classes x columns
    squares: Floats  # sums of squares about the class means

    @classmethod
    def of(cls, X: Floats, rows: Ints, y: Ints) -> Self:
        """`y` holds the class of each of `rows`. A column with a gap gives NaN."""
        counts = np.bincount(y).astype(np.float64)[:, None]
        # Offsets from one of the class's own rows lose no digits to a large mean.
        origins = X[rows[[np.argmax(y == label) for label in range(len(counts))]]]
        sums, squares = np.zeros((2, *origins.shape))
        class_sums(X, rows, y, origins, sums, squares)
        with np.errstate(invalid="ignore"):
            offsets = sums / np.maximum(counts, 1)
            return cls(counts, origins + offsets, np.maximum(squares - sums * offsets, 0))

    def take(self, columns: Ints) -> Moments:
        return Moments(self.counts, self.means.take(columns, 1), self.squares.take(columns, 1))

    def variance_ratio(self) -> Floats:
        """Between-class over within-class sum of squares, of standardised columns."""
        between = self.counts[:, 0] @ self.means**2
        return np.asarray(between / np.maximum(self.squares.sum(axis=0), NO_SPREAD))
