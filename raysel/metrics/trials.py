"""Intervals and tests for a mean over trials that share patients (Nadeau and Bengio 2003)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from raysel.arrays import Floats


@dataclass(frozen=True, eq=False)
class Averaging:
    """How a study's trials are averaged. Values have the trials along their last axis."""

    weights: Floats  # they sum to 1; a trial with no pair to compare has none
    test_ratio: float  # test rows over training rows

    @property
    def scored(self) -> list[int]:
        return list(np.flatnonzero(self.weights).tolist())

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.weights))

    @property
    def quantile(self) -> float:
        """The standard errors in half a 95% interval."""
        return float(stdtrit(max(self.count - 1, 1), 0.975))

    def tail(self, errors: float) -> float:
        """The chance of lying so many standard errors above the truth."""
        return float(stdtr(max(self.count - 1, 1), -errors))

    def mean(self, values: Floats) -> Floats:
        return np.asarray(np.where(self.weights > 0, values, 0) @ self.weights)

    def covariance(self, values: Floats) -> Floats:
        """Of the rows' means. More trials shrink one part of it, and more patients the other."""
        centred = np.where(self.weights > 0, values - self.mean(values)[..., None], 0)
        shares = self.weights**2 * self.count  # the weights themselves, if they are equal
        spread = (centred * shares) @ centred.T * self.count / max(self.count - 1, 1)
        return np.asarray(spread * (1 / self.count + self.test_ratio))

    def variance(self, values: Floats) -> float:
        return float(self.covariance(values))

    def paired_p(self, differences: Floats) -> float:
        """The corrected resampled t test, two-sided."""
        mean, error = abs(float(self.mean(differences))), self.variance(differences) ** 0.5
        if not error:
            return float(mean == 0)
        return float(2 * stdtr(max(self.count - 1, 1), -mean / error))
