"""Class means and spreads, shared by the univariate scores."""

from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats
from raysel.kernels.columns import class_moments
from raysel.selectors.sample import Sample, once

NO_SPREAD = 1e-20  # standardised classes with less spread than this are each constant


class Moments(NamedTuple):
    counts: Floats  # classes x 1
    means: Floats  # classes x columns
    squares: Floats  # sums of squares about the class means


@once
def moments(sample: Sample) -> Moments:
    counts = np.bincount(sample.y).astype(np.float64)
    means, squares = np.zeros((2, len(counts), sample.Z.shape[1]))
    class_moments(sample.Z, sample.y, counts, means, squares)
    return Moments(counts[:, None], means, squares)


@once
def variance_ratio(sample: Sample) -> Floats:
    """Between-class over within-class sum of squares."""
    counts, means, squares = moments(sample)
    return np.asarray((counts * means**2).sum(axis=0) / np.maximum(squares.sum(axis=0), NO_SPREAD))
