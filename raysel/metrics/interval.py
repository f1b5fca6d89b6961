"""An estimate with its 95% interval."""

import math
from dataclasses import dataclass

import numpy as np

from raysel.arrays import Floats, Ints

Z95 = 1.959963984540054


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "undefined"
        return f"{self.value:.3f} (95% interval {self.low:.3f} to {self.high:.3f})"


UNDEFINED = Interval(math.nan, math.nan, math.nan)


def share_interval(value: float, margin: float) -> Interval:
    return Interval(float(value), max(float(value - margin), 0.0), min(float(value + margin), 1.0))


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def variance_over_patients(influences: Floats, groups: Ints) -> float:
    """Of an estimate, from each row's influence on it."""
    by_patient, patients = np.bincount(groups, influences), len(np.unique(groups))
    return float(by_patient @ by_patient) * patients / max(patients - 1, 1)


def exponential(logarithm: Interval) -> Interval:
    if math.isnan(logarithm.value):
        return UNDEFINED
    return Interval(*np.exp([logarithm.value, logarithm.low, logarithm.high]).tolist())
