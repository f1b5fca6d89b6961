"""A model of a measurement on new patients."""

from dataclasses import dataclass

import numpy as np

from raysel.metrics.interval import UNDEFINED, Interval
from raysel.metrics.regression import fit_least_squares
from raysel.metrics.validation import (
    Calibrated,
    Measure,
    Validation,
    calibration_slope,
    point,
    slope_design,
)
from raysel.validation.predicted import Predicted
from raysel.validation.validator import Validator


@dataclass(frozen=True, kw_only=True)
class ContinuousValidation(Validation, Calibrated):
    mae: float
    correlation: float
    intercept: Interval  # the mean of observed less predicted

    @property
    def r2(self) -> Interval:
        return self.performance

    @property
    def excess(self) -> Interval:
        return self.intercept

    def measures(self) -> list[Measure]:
        return [
            Measure("mae", "Mean absolute error", point(self.mae), "by size"),
            Measure("correlation", "Correlation", point(self.correlation)),
            Measure("calibration_intercept", "Calibration intercept", self.intercept, "by width"),
            Measure("calibration_slope", "Calibration slope", self.slope, "by width"),
        ]


class ContinuousValidator(Validator):
    def validation(self, predicted: Predicted) -> Validation:
        y, expected, groups = predicted.outcome.y, predicted.expected, predicted.groups
        slope, intercept, details = UNDEFINED, UNDEFINED, predicted.details()
        if predicted.n_patients > 2 and (unit := y.std()):
            design = slope_design(expected / unit, predicted.outcome.sites)
            slope = calibration_slope(fit_least_squares(design, y / unit, groups))
            intercept = fit_least_squares(np.ones((len(y), 1)), y - expected, groups).interval(0)
        return ContinuousValidation(
            mae=details["mae"],
            correlation=details["correlation"],
            slope=slope,
            intercept=intercept,
            **self.shared_figures(predicted),
        )
