"""A model of two classes on new patients."""

from dataclasses import dataclass

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.auc import delong
from raysel.metrics.interval import Interval
from raysel.metrics.regression import LARGEST_LOG_ERROR, fit_logistic
from raysel.metrics.validation import (
    Calibrated,
    Calls,
    Measure,
    Validation,
    calibration_slope,
    calls,
    point,
    slope_design,
)
from raysel.validation.predicted import Predicted
from raysel.validation.validator import Validator


@dataclass(frozen=True, kw_only=True)
class TwoClassValidation(Validation, Calls, Calibrated):
    n_positive: int
    threshold: float
    brier: float
    intercept: Interval  # on the log odds: above 0 if the model predicts too few positives
    mean_predicted: float
    mean_observed: float

    @property
    def auc(self) -> Interval:
        return self.performance

    @property
    def excess(self) -> Interval:
        return self.intercept

    def measures(self) -> list[Measure]:
        return [
            Measure("sensitivity", "Sensitivity", self.sensitivity),
            Measure("specificity", "Specificity", self.specificity),
            Measure("ppv", "Positive predictive value", self.ppv),
            Measure("npv", "Negative predictive value", self.npv),
            Measure("brier", "Brier score", point(self.brier)),
            Measure("mean_predicted", "Mean predicted probability", point(self.mean_predicted)),
            Measure("mean_observed", "Observed share of positives", point(self.mean_observed)),
            Measure("calibration_intercept", "Calibration intercept", self.intercept, "by width"),
            Measure("calibration_slope", "Calibration slope", self.slope, "by width"),
        ]


def two_class_validation(
    decisions: Floats, probabilities: Floats, threshold: float, y: Ints, groups: Ints, sites: Ints
) -> TwoClassValidation:
    bounded = probabilities.clip(1e-9, 1 - 1e-9)
    log_odds, ones = np.log(bounded / (1 - bounded)), np.ones((len(y), 1))
    slope = fit_logistic(slope_design(log_odds, sites), y, groups)
    return TwoClassValidation(
        n_samples=len(y),
        metric="auc",
        performance=delong(decisions, y, groups),
        n_positive=int(y.sum()),
        threshold=threshold,
        brier=float(np.mean((probabilities - y) ** 2)),
        slope=calibration_slope(slope),
        intercept=fit_logistic(ones, y, groups, log_odds).interval(0, LARGEST_LOG_ERROR),
        mean_predicted=float(probabilities.mean()),
        mean_observed=float(y.mean()),
        **vars(calls(decisions > 0, y == 1, groups)),
    )


class TwoClassesValidator(Validator):
    def validation(self, predicted: Predicted) -> Validation:
        outcome, decisions = predicted.outcome, predicted.decisions[:, 0]
        return two_class_validation(
            decisions,
            predicted.expected,
            self.model.threshold,
            outcome.y,
            predicted.groups,
            outcome.sites,
        )
