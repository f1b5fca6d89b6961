"""What the presentations of classes share, and those of risks."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import numpy as np

from raysel.report.presentation import Cite, Presentation
from raysel.report.wording import counted, listed
from raysel.validation.external import External

ROC_WITHIN_SITES = (
    "A ROC curve is the mean of the sites' own, each at its own thresholds. With small sites it "
    "starts above zero, so read no sensitivity from it."
)
RISK_PANELS = (
    "Calibration shows equal groups of patients with 95% intervals, above a histogram of the "
    "probabilities. The model is of use at thresholds where its net benefit is the highest."
)
PROBABILITIES = np.array([0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8, 0.05, 0.95, 0.4, 0.6, 0.01, 0.99])
PERCENT_LABELS = [f"{share:.0%}" for share in PROBABILITIES]


class RocPresentation(Presentation):
    """For a kind whose first figure has ROC curves."""

    counted_for_effects = "events"
    predictions = "risks"

    def held_out_curves_note(self) -> Iterable[str]:
        yield "From the held-out predictions of all trials."
        if self.result.sites:
            yield ROC_WITHIN_SITES

    def cohort_curves_note(self, cohort: External) -> str:
        return ROC_WITHIN_SITES if cohort.validation.pooled else ""


class ClassesPresentation(RocPresentation):
    stratified_by = "outcome"
    imbalance = "No rows were resampled to balance the classes. See The cohort."
    across_sites_note = (
        "Sensitivity, specificity and predictive values count all sites together, so the sites' "
        "own levels move them."
    )

    def outcome_in_words(self) -> str:
        counts = [f"{name} in {count:,}" for name, count in self.result.classes.items()]
        return f"{self.result.target} ({listed(counts)})"

    def sample_size(self) -> str:
        return f"The smallest class had {counted(self.result.events, 'patient')}"

    def group_name(self, group: str) -> str:
        """A code such as 1 says nothing without its column."""
        return group if len(group) > 1 and group[0].isalpha() else f"{self.result.target} = {group}"


class RiskPresentation(RocPresentation):
    """For a kind that is also shown by calibration and decision curves."""

    effects_are_ratios = True
    reversal_hint = ": --positive names the value that is positive, or the event"
    about_the_area: ClassVar[str] = ""

    def decision_curve_methods(self, cite: Cite) -> Iterator[str]:
        if self.result.model:
            yield f"We also drew calibration and decision curves {cite('vickers')}."

    def held_out_curves_note(self) -> Iterable[str]:
        yield from super().held_out_curves_note()
        if self.about_the_area:
            yield self.about_the_area
        yield "Each probability is calibrated on other patients."
        yield RISK_PANELS
        if len(self.model.link.baselines):
            yield "Probabilities include each site's baseline, which by itself gives net benefit."

    def cohort_curves_note(self, cohort: External) -> str:
        return f"{super().cohort_curves_note(cohort)} {RISK_PANELS}".strip()
