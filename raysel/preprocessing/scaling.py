"""Filling gaps and standardising, as one pass over the table."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.errors import InputError
from raysel.kernels.columns import standardize
from raysel.preprocessing.moments import Moments
from raysel.preprocessing.step import Context, FittedStep

ROUNDING_NOISE = 1e-14
NO_COLUMNS = np.empty(0, dtype=np.int64)


def columns_with_gaps(X: Floats) -> Ints:
    return np.flatnonzero(np.isnan(X.min(axis=0)))


def rows_without_gaps(X: Floats) -> Ints:
    return np.flatnonzero(~np.isnan(X).any(axis=1))


def medians(X: Floats) -> Floats:
    """Each column's median, without its gaps; 0 for an empty column."""
    rising = X.T.copy()
    rising.sort(axis=1)
    known, columns = np.count_nonzero(~np.isnan(X), axis=0), np.arange(X.shape[1])
    middle: Floats = (rising[columns, (known - 1) // 2] + rising[columns, known // 2]) / 2
    return np.nan_to_num(middle)


def filled(X: Floats) -> Floats:
    """With each column's median in its gaps. Without gaps it is X itself."""
    if len(gaps := columns_with_gaps(X)):
        X = X.copy()
        X[:, gaps] = np.where(np.isnan(X[:, gaps]), medians(X[:, gaps]), X[:, gaps])
    return X


@dataclass(frozen=True, eq=False)
class Scaling(FittedStep):
    fill: Floats
    mean: Floats
    deviation: Floats

    def apply(self, Z: Floats, context: Context) -> Floats:
        return self.gather(np.ascontiguousarray(Z), np.arange(len(Z)), np.arange(Z.shape[1]))

    def gather(self, X: Floats, rows: Ints, columns: Ints) -> Floats:
        """The step on part of a table, which is not copied first."""
        Z = np.empty((len(rows), len(columns)))
        standardize(X, rows, columns, self.fill, self.mean, self.deviation, Z)
        return Z


class Scaled(NamedTuple):
    columns: Ints  # those that vary on the training rows
    scaling: Scaling
    moments: Moments  # after it


def fit_scaling(
    X: Floats, rows: Ints, labels: Ints, to_fill: Ints = NO_COLUMNS, least_deviation: float = 0
) -> Scaled:
    """`to_fill` are the columns that will need a fill, beside those with a gap in these rows."""
    counts, means, squares = Moments.of(X, rows, labels)
    gaps = np.flatnonzero(~np.isfinite(squares.sum(axis=0)))
    fill = np.zeros(X.shape[1])
    if len(gaps) or len(to_fill):
        to_fill = np.union1d(to_fill, gaps)
        fill[to_fill] = medians(X[np.ix_(rows, to_fill)])
    if len(gaps):
        gappy = np.ascontiguousarray(X[np.ix_(rows, gaps)])
        if np.isinf(gappy).any():
            raise InputError("X contains infinity. Replace it with NaN, which counts as missing.")
        filled = np.where(np.isnan(gappy), fill[gaps], gappy)
        _, means[:, gaps], squares[:, gaps] = Moments.of(filled, np.arange(len(rows)), labels)
    shares = counts[:, 0] / len(rows)
    mean = shares @ means
    means -= mean
    deviation = np.sqrt(shares @ means**2 + squares.sum(axis=0) / len(rows))
    noise = np.maximum(ROUNDING_NOISE * np.abs(mean), least_deviation)
    varying = np.flatnonzero(np.isfinite(deviation) & (deviation > noise))
    scaling = Scaling(fill[varying], mean[varying], deviation[varying])
    _, means, squares = Moments(counts, means, squares).take(varying)
    scale = 1 / scaling.deviation
    return Scaled(varying, scaling, Moments(counts, means * scale, squares * scale**2))


def rescale(Z: Floats, labels: Ints) -> Scaled:
    """For standardised columns that have been changed. Those with nothing left are dropped."""
    return fit_scaling(Z, np.arange(len(Z)), labels, least_deviation=1e-6)
