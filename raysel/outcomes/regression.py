"""The usual unshrunk regression of an outcome, with a baseline for each site."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.interval import Interval
from raysel.metrics.regression import LARGEST_LOG_ERROR, Cox, Estimates


class Regression:
    def __init__(
        self,
        fit: Callable[[Floats, Any, Ints], Estimates],
        y: Any,
        sites: Ints,
        groups: Ints,
        unit: float = 1,
    ) -> None:
        """`unit` is the scale of its coefficients."""
        self._fit, self.y, self.groups, self.unit = fit, y, groups, unit
        self.intercepts = np.eye(sites.max() + 1)[sites]

    def fit(self, design: Floats) -> Estimates:
        return self._fit(np.hstack([design, self.intercepts]), self.y, self.groups)

    def interval(self, estimates: Estimates, place: int) -> Interval:
        return estimates.interval(place, LARGEST_LOG_ERROR * self.unit)

    def proportional_hazards_p(self, design: Floats, estimates: Estimates) -> float:
        return math.nan


class CoxRegression(Regression):
    def __init__(self, cox: Cox, groups: Ints) -> None:
        self.cox, self.groups, self.unit = cox, groups, 1

    def fit(self, design: Floats) -> Estimates:
        return self.cox.fit(design, self.groups)

    def proportional_hazards_p(self, design: Floats, estimates: Estimates) -> float:
        if estimates.errors[0] > LARGEST_LOG_ERROR:
            return math.nan
        return self.cox.proportional_hazards_p(design, estimates.coefficients, self.groups)
