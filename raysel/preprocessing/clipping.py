"""Holding each feature within the range of most training rows, and standardising it again."""

from dataclasses import dataclass

import numpy as np

from raysel.arrays import Floats
from raysel.kernels.columns import clip_columns, clip_rows
from raysel.preprocessing.step import Context, FittedStep

TAIL = 0.025  # the share of rows that is clipped at each end
NO_FENCE = 1e9  # for a feature that is mostly one value; JSON has no infinity
FEWEST_ROWS = 10  # with fewer, no row is clipped; from here on, at least one


@dataclass(frozen=True, eq=False)
class Clipping(FittedStep):
    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats

    def apply(self, Z: Floats, context: Context | None = None) -> Floats:
        out = np.empty(Z.shape)
        clip_columns(np.ascontiguousarray(Z), self.low, self.high, self.mean, self.deviation, out)
        return out


def fit_clipping(features: Floats) -> Clipping:
    """Fit the step to `features`, a feature a row, and apply it to them in place."""
    n = features.shape[1]
    cut = max(int(TAIL * n), int(n >= FEWEST_ROWS))
    statistics = np.empty((4, len(features)))
    clip_rows(features, np.sort(features, axis=1), cut, statistics)
    return Clipping(*statistics)


@dataclass(frozen=True, eq=False)
class Fence(FittedStep):
    """Holds far-out values back, before a step that means and spreads would let them ruin."""

    low: Floats
    high: Floats

    def apply(self, Z: Floats, context: Context) -> Floats:
        return np.asarray(np.minimum(np.maximum(Z, self.low), self.high))


def fit_fence(Z: Floats) -> Fence:
    """Tukey's outer fences, which one normal value in 400,000 passes."""
    rising = Z.T.copy()
    rising.sort(axis=1)
    lower, upper = rising[:, len(Z) // 4], rising[:, -1 - len(Z) // 4]
    reach = np.where(upper - lower > 1e-12, 3 * (upper - lower), NO_FENCE)
    return Fence(lower - reach, upper + reach)
