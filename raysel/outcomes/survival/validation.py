"""A survival model on new patients."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.metrics.interval import UNDEFINED, Interval, exponential
from raysel.metrics.regression import LARGEST_LOG_ERROR, Cox
from raysel.metrics.survival import log_rank_p
from raysel.metrics.validation import Calibrated, Measure, Validation, calibration_slope, point
from raysel.outcomes.base import Outcome
from raysel.outcomes.survival.outcome import Hazard, Survival
from raysel.validation.predicted import Predicted
from raysel.validation.validator import Validator

OTHER_UNIT = 3  # a factor between times; the least between units is 4.3, of weeks and months


@dataclass(frozen=True, kw_only=True)
class SurvivalValidation(Validation, Calibrated):
    n_events: int
    horizon: float
    uno_c: float
    time_auc: float  # this and the next three are at the horizon
    brier: float
    mean_predicted: float
    observed: Interval
    hazard_ratio: Interval  # of the high-risk group against the low-risk one
    log_rank_p: float
    time_ratio: float | None  # of this cohort's times to training's, if that suggests another unit

    @property
    def c_index(self) -> Interval:
        return self.performance

    @property
    def excess(self) -> Interval:
        seen, mean = self.observed, self.mean_predicted
        return Interval(seen.value - mean, seen.low - mean, seen.high - mean)

    @property
    def predictions_apply(self) -> bool:
        return not self.time_ratio

    def measures(self) -> list[Measure]:
        at = f"{self.horizon:g}"
        return [
            Measure("uno_c", "Uno's C", point(self.uno_c)),
            Measure("time_auc", f"Time-dependent AUC at {at}", point(self.time_auc)),
            Measure(
                "hazard_ratio", "Hazard ratio, high against low risk", self.hazard_ratio, "by width"
            ),
            Measure("log_rank_p", "Log-rank p", point(self.log_rank_p), "p"),
            Measure("brier", f"Brier score at {at}", point(self.brier)),
            Measure("mean_predicted", f"Mean predicted risk by {at}", point(self.mean_predicted)),
            Measure("observed", f"Observed risk by {at}", self.observed),
            Measure("calibration_slope", "Calibration slope", self.slope, "by width"),
        ]


class SurvivalValidator(Validator):
    baselines_move_details = False

    @property
    def link(self) -> Hazard:
        assert isinstance(self.model.link, Hazard)
        return self.model.link

    def outcome(self, y: Any, event: Flags | None, sites: Ints) -> Outcome:
        """With the model's times, though this follow-up may be shorter."""
        assert event is not None
        return Survival(y, sites, event=event, times=tuple(np.sort(self.link.times).tolist()))

    def validation(self, predicted: Predicted) -> Validation:
        outcome, link, groups = predicted.outcome, self.link, predicted.groups
        assert isinstance(outcome, Survival)
        every = np.arange(len(outcome))
        details = replace(predicted, outcome=outcome.held_out(every, every)).details()
        risks, cox = link.slope * predicted.decisions, Cox(outcome.y, outcome.event, outcome.sites)
        high = risks > link.median_risk
        log_ratio = cox.fit(high.astype(np.float64), groups).interval(0, LARGEST_LOG_ERROR)
        once = predicted.first_rows
        first, log_rank = outcome.take(once), math.nan
        if first.event.any():
            log_rank = log_rank_p(first.y, first.event, high[once, 0].astype(np.int64), first.sites)
        case, weights = predicted.status
        brier = float(np.mean(weights * (case - predicted.expected) ** 2))
        found = SurvivalValidation(
            n_events=outcome.events(groups),
            horizon=outcome.horizon,
            uno_c=details["uno_c"],
            time_auc=details["time_auc"],
            brier=brier if (outcome.y > outcome.horizon).any() else math.nan,
            mean_predicted=float(predicted.expected.mean()),
            observed=outcome.observed_risk(len(once)),
            hazard_ratio=exponential(log_ratio),
            log_rank_p=log_rank,
            slope=calibration_slope(cox.fit(risks, groups)),
            time_ratio=_other_time_unit(link, outcome),
            **self.shared_figures(predicted),
        )
        if found.time_ratio:  # the horizon is then another time than the model's
            return replace(found, brier=math.nan, time_auc=math.nan, observed=UNDEFINED)
        return found


def _other_time_unit(link: Hazard, outcome: Survival) -> float | None:
    """Other patients move the events' pace, and another follow-up its end. A unit moves both."""
    ends = float(outcome.y.max()) / link.last_follow_up
    # The events in the span of time that both cohorts cover, and those that training would expect.
    observed = np.count_nonzero(outcome.event & (outcome.y <= link.last_follow_up))
    expected = np.interp(outcome.y, [0, *link.event_times], [0, *link.cumulative_hazard]).sum()
    is_longer = ends > OTHER_UNIT and 2 * observed < expected
    is_shorter = ends < 1 / OTHER_UNIT and observed > 2 * expected + 3
    return ends if is_longer or is_shorter else None
