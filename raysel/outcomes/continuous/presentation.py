"""A measurement in the report."""

from collections.abc import Iterable

from raysel.report.presentation import Cite, Presentation
from raysel.report.wording import form_for


class ContinuousPresentation(Presentation):
    calibration_note = (
        "The calibration intercept is the mean of observed less predicted. A slope of 1 is right, "
        "and under 1 the predictions are too extreme."
    )
    external_methods = "R² is against each cohort's own mean."

    def measures_methods(self, cite: Cite) -> Iterable[str]:
        yield "Accuracy was measured by R², the mean absolute error and the correlation."

    def detail_format(self, name: str, typical: float) -> str:
        return form_for(typical) if name == "mae" else super().detail_format(name, typical)

    def worse_than_chance(self) -> str:
        target = self.result.target
        return f"That is worse than guessing the cohort's mean. Check the units of {target}."
