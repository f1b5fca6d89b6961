"""Holding each feature within the range of most training rows, and standardising it again."""

from dataclasses import dataclass

import numpy as np

from raysel.arrays import Floats
from raysel.kernels.columns import clip_rows
from raysel.preprocessing.step import Context, FittedStep

TAIL = 0.025  # the share of rows that is clipped at each end
FEWEST_ROWS = 10  # with fewer, no row is clipped; from here on, at least one


@dataclass(frozen=True, eq=False)
class Clipping(FittedStep):
    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats

    def apply(self, Z: Floats, context: Context | None = None) -> Floats:
        return np.asarray(
            (np.minimum(np.maximum(Z, self.low), self.high) - self.mean) / self.deviation
        )


def fit_clipping(features: Floats) -> Clipping:
    """Fit the step to `features`, a feature a row, and apply it to them in place."""
    n = features.shape[1]
    cut = max(int(TAIL * n), int(n >= FEWEST_ROWS))
    statistics = np.empty((4, len(features)))
    clip_rows(features, np.sort(features, axis=1), cut, statistics)
    return Clipping(*statistics)
