"""Two classes in the report."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from raysel.arrays import Floats
from raysel.metrics.interval import Interval
from raysel.metrics.validation import calls
from raysel.report.presentation import Cite, Curves, Scale
from raysel.report.shared_presentations import (
    PERCENT_LABELS,
    PROBABILITIES,
    ClassesPresentation,
    RiskPresentation,
)
from raysel.report.wording import interval, number
from raysel.validation.external import External
from raysel.validation.predicted import Predicted

if TYPE_CHECKING:
    from raysel.report.canvas import Picture


class TwoClassesPresentation(RiskPresentation, ClassesPresentation):
    linear_model = "ridge regression of the class"
    regression = "logistic"
    site_cases = "Positive"
    performance_note = (
        ", at the threshold fixed in training, with Wilson's intervals for their number"
    )
    curves_title = "ROC, calibration and decision curves"
    about_the_area = "The AUC is the answer's, corrected for the choice of method."
    calibration_note = (
        "The calibration intercept is on the log odds: 0 is right, and above 0 the model predicts "
        "too few positives. A slope of 1 is right, and under 1 the probabilities are too extreme."
    )
    external_methods = "The AUC has DeLong's interval, and proportions have Wilson's."

    @property
    def positive(self) -> str:
        return self.group_name(self.result.positive or "")

    def task(self, ending: str = "") -> str:
        negative, positive = map(self.group_name, self.result.classes)
        return f"tell{ending} {positive} from {negative}"

    def outcome_columns(self) -> str:
        return f"{super().outcome_columns()} The positive class is {self.result.positive}."

    def measures_methods(self, cite: Cite) -> Iterable[str]:
        yield "Discrimination was measured by the area under the ROC curve (AUC)."
        yield from self.decision_curve_methods(cite)

    def link_methods(self) -> str:
        return (
            "Probabilities were calibrated on the held-out scores by Platt's method, and the "
            "threshold weighed both classes equally."
        )

    def effects_title(self) -> str:
        return f"Odds ratios of {self.positive}"

    def model_output(self) -> str:
        return (
            f"The model gives a probability, and calls {self.positive} above "
            f"{self.model.threshold:.3f}, the threshold that weighs both classes equally."
        )

    def prediction_scales(self, site: int, round_values: Floats) -> Iterable[Scale]:
        log_odds = np.log(PROBABILITIES / (1 - PROBABILITIES))
        return [Scale(f"Probability of {self.positive}", log_odds, PERCENT_LABELS)]

    def performance_rows(
        self, predicted: Predicted, row: Mapping[str, Any]
    ) -> Iterable[tuple[str, str]]:
        found = calls(predicted.shifted[:, 0] > 0, predicted.outcome.y == 1, predicted.groups)

        def about(estimate: Interval, name: str) -> str:
            """About the mean over trials, as in the table of methods."""
            mean = row.get(name, math.nan)
            is_inside = estimate.low <= mean <= estimate.high
            return interval(replace(estimate, value=mean) if is_inside else estimate)

        return [
            ("Sensitivity", about(found.sensitivity, "recall")),
            ("Specificity", about(found.specificity, "specificity")),
            ("Positive predictive value", about(found.ppv, "precision")),
            ("Negative predictive value", interval(found.npv)),
            ("Brier score", number(((predicted.expected - predicted.outcome.y) ** 2).mean())),
        ]

    def draw_curves(self, curves: Curves) -> Picture:
        from raysel.report.curves import risk_panels

        area = f"AUC {interval(curves.performance)}"
        return risk_panels(curves.predicted, curves.clinical, area, "")

    def cohort_cases(self, cohort: External) -> str:
        return f"; {self.positive} in {cohort.description.patients[2]:,}"
