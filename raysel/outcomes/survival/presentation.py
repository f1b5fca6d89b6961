"""Survival in the report."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from raysel.arrays import Floats
from raysel.outcomes.survival.outcome import Hazard, Survival
from raysel.outcomes.survival.validation import SurvivalValidation
from raysel.report.blocks import Block, Figure, Text, table_of
from raysel.report.presentation import Cite, Curves, HeldOutFigure, Scale
from raysel.report.shared_presentations import PERCENT_LABELS, PROBABILITIES, RiskPresentation
from raysel.report.wording import counted, listed, number, p_equals
from raysel.validation.external import External
from raysel.validation.predicted import Predicted

if TYPE_CHECKING:
    from raysel.report.canvas import Picture


class SurvivalPresentation(RiskPresentation):
    linear_model = "a ridge-penalised Cox model"
    regression = "Cox"
    stratified_by = "event"
    method_titles: ClassVar[Mapping[str, str]] = {"f_score": "the univariate Cox score test"}
    site_cases = "Events"
    curves_title = "ROC, calibration and decision curves, for an event by the horizon"
    calibration_note = "A calibration slope of 1 is right, and under 1 the risks are too extreme."
    external_methods = (
        "The observed risk is Kaplan and Meier's. Uno's C, the time-dependent AUC, the Brier score "
        "and net benefit were weighted by this cohort's chance of being uncensored."
    )

    @property
    def link(self) -> Hazard:
        assert isinstance(self.model.link, Hazard)
        return self.model.link

    def task(self, ending: str = "") -> str:
        return f"predict{ending} survival ({self.result.target})"

    def outcome_in_words(self) -> str:
        events = counted(self.result.events, "event")
        return f"the time to an event ({self.result.target}; {events})"

    def outcome_columns(self) -> str:
        return f"The column {self.result.target}, with events in {self.result.event}."

    def sample_size(self) -> str:
        return f"An event occurred in {counted(self.result.events, 'patient')}"

    def measures_methods(self, cite: Cite) -> Iterable[str]:
        yield (
            f"Discrimination was measured by Harrell's C index {cite('harrell')}, with Uno's C "
            f"{cite('uno')} and the time-dependent AUC at {self.result.horizon:g}."
        )
        yield from self.decision_curve_methods(cite)

    def link_methods(self) -> str:
        return (
            "Its risk score was rescaled on the held-out scores, and survival was predicted from "
            "the baseline hazard of a Cox model."
        )

    def checks_methods(self, cite: Cite) -> Iterable[str]:
        if self.result.effects:
            source = cite("grambsch")
            yield f"Proportional hazards were checked on the Schoenfeld residuals {source}."

    def effects_title(self) -> str:
        return "Hazard ratios"

    def model_output(self) -> str:
        link = self.link
        shares = zip(np.exp(-link.hazards(link.times)[-1]), link.times, strict=True)
        values = [f"{share:.3f} at {time:g}" for share, time in shares]
        where = " at a new site" if len(link.baselines) else ""
        return (
            f"Survival is S to the power exp(log relative hazard), where S{where} is "
            f"{listed(values)}. High risk is a log relative hazard above {link.median_risk:z.3f}, "
            "the training cohort's median."
        )

    def model_blocks(self) -> Iterable[Block]:
        link = self.link
        if len(link.baselines):
            columns = {"<Site": [*self.model.sites, "A new site"]}
            for time, shares in zip(link.times, np.exp(-link.hazards(link.times)).T, strict=True):
                columns[f"S at {time:g}"] = [f"{share:.3f}" for share in shares]
            yield table_of("baseline_survival", "S at each site", columns)

    def prediction_scales(self, site: int, round_values: Floats) -> Iterable[Scale]:
        link = self.link
        times = np.array([self.result.horizon]) if len(link.baselines) else link.times
        for time, hazard in zip(times, link.hazards(times)[site], strict=True):
            if hazard > 0:
                scores = np.log(-np.log(PROBABILITIES) / hazard)
                yield Scale(f"Survival at {time:g}", scores, PERCENT_LABELS)

    def detail_label(self, name: str) -> str:
        when = f" at {self.result.horizon:g}" if name == "time_auc" else ""
        return super().detail_label(name) + when

    def held_out_figures(self) -> list[HeldOutFigure]:
        title = "Kaplan-Meier curves of held-out risk groups"
        note = (
            "Patients are halved by their mean risk in the trials that held them out. Bands are "
            "95% intervals, and ticks mark censoring. The trials share patients, so a log-rank "
            "test of these groups would be too hopeful: the evidence is the C index."
        )
        groups = HeldOutFigure("kaplan_meier", title, note, self._held_out_groups)
        return [*super().held_out_figures(), groups]

    def _held_out_groups(self, predicted: Predicted) -> Picture:
        from raysel.outcomes.survival.figures import held_out_risk_groups

        return held_out_risk_groups(self.result, predicted)

    def assumption_checks(self) -> Iterable[Block]:
        result = self.result
        if math.isnan(p := result.proportional_hazards_p):
            return
        verdict = (
            "changes with time, so its hazard ratio is an average over the follow-up, and "
            "predicted survival is less sure"
            if p < 0.05
            else "does not clearly change with time"
        )
        drifting = [
            effect.name for effect in result.effects if effect.proportional_hazards_p < 0.05
        ]
        single = (
            f" Of its {len(result.effects)} variables, p is under 0.05 for {listed(drifting)}; "
            "chance alone does that to one in twenty."
        )
        yield Text(
            f"Proportional hazards: the effect of the model's risk score {verdict} (test of the "
            f"Schoenfeld residuals, {p_equals(p)}).{single if drifting else ''}"
        )

    def draw_curves(self, curves: Curves) -> Picture:
        from raysel.report.curves import risk_panels

        predicted, area = curves.predicted, f"AUC {number(curves.details['time_auc'])}"
        return risk_panels(predicted, curves.clinical, area, f" at {predicted.outcome.horizon:g}")

    def cohort_cases(self, cohort: External) -> str:
        return f", {counted(_validation_of(cohort).n_events, 'event')}"

    def cohort_warnings(self, cohort: External) -> Iterable[str]:
        if ratio := _validation_of(cohort).time_ratio:
            ratio, way = (ratio, "long") if ratio > 1 else (1 / ratio, "short")
            yield (
                f"Is the time in another unit than the study's {self.result.target}? Follow-up "
                f"here is {ratio:,.0f} times as {way}, and the events' pace fits that. Convert it, "
                "and validate again: the figures at the horizon are withheld until then."
            )

    def cohort_blocks(self, cohort: External, place: int) -> Iterable[Block]:
        from raysel.outcomes.survival.figures import risk_groups

        predicted, p = cohort.predicted, _validation_of(cohort).log_rank_p
        assert isinstance(predicted.outcome, Survival)
        heading = None if math.isnan(p) else f"Log-rank {p_equals(p)}"
        high = self.link.slope * predicted.decisions[:, 0] > self.link.median_risk
        once = predicted.first_rows
        yield Figure(
            f"kaplan_meier_{place}",
            f"Kaplan-Meier curves: {cohort.name}",
            "The groups are cut at the training cohort's median risk. Bands are 95% intervals.",
            risk_groups(predicted.outcome.take(once), high[once], self.result.target, heading),
        )


def _validation_of(cohort: External) -> SurvivalValidation:
    assert isinstance(cohort.validation, SurvivalValidation)
    return cohort.validation
