"""A frozen model on patients whose outcome is known, for every kind of outcome."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from raysel.arrays import Ints
from raysel.data.cohort import Cohort
from raysel.metrics.auc import score_interval
from raysel.metrics.concordance import Pairs
from raysel.metrics.interval import UNDEFINED, Interval, variance_over_patients
from raysel.metrics.regression import Cox, fit_least_squares
from raysel.metrics.survival import log_rank_p, risk_by
from raysel.metrics.validation import (
    LARGEST_LOG_ERROR,
    Calibrated,
    Calls,
    Measure,
    Validation,
    calibration_slope,
    calls,
    point,
    slope_design,
    validation,
)
from raysel.models.frozen import Model
from raysel.outcomes.baselines import log_shares
from raysel.outcomes.survival.outcome import Hazard, Survival
from raysel.validation.added_value import added_value
from raysel.validation.predicted import Predicted

OTHER_UNIT = 3  # a factor between times; the least between units is 4.3, of weeks and months


@dataclass(frozen=True, kw_only=True)
class ClassFigures(Calls):
    """One class against the rest."""

    auc: Interval


@dataclass(frozen=True, kw_only=True)
class MulticlassValidation(Validation):
    balanced_accuracy: float
    accuracy: float
    brier: float  # summed over the classes
    classes: dict[str, ClassFigures]
    confusion: list[list[int]]  # a row for each true class, a column for each called one

    @property
    def auc(self) -> Interval:
        return self.performance

    def measures(self) -> list[Measure]:
        return [
            Measure("balanced_accuracy", "Balanced accuracy", point(self.balanced_accuracy)),
            Measure("accuracy", "Accuracy", point(self.accuracy)),
            Measure("brier", "Brier score", point(self.brier)),
        ]


@dataclass(frozen=True, kw_only=True)
class ContinuousValidation(Validation, Calibrated):
    mae: float
    correlation: float
    intercept: Interval  # the mean of observed less predicted

    @property
    def r2(self) -> Interval:
        return self.performance

    def measures(self) -> list[Measure]:
        return [
            Measure("mae", "Mean absolute error", point(self.mae)),
            Measure("correlation", "Correlation", point(self.correlation)),
            Measure("calibration_intercept", "Calibration intercept", self.intercept),
            Measure("calibration_slope", "Calibration slope", self.slope),
        ]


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

    def measures(self) -> list[Measure]:
        at = f"{self.horizon:g}"
        return [
            Measure("uno_c", "Uno's C", point(self.uno_c)),
            Measure("time_auc", f"Time-dependent AUC at {at}", point(self.time_auc)),
            Measure("hazard_ratio", "Hazard ratio, high against low risk", self.hazard_ratio),
            Measure("log_rank_p", "Log-rank p", point(self.log_rank_p)),
            Measure("brier", f"Brier score at {at}", point(self.brier)),
            Measure("mean_predicted", f"Mean predicted risk by {at}", point(self.mean_predicted)),
            Measure("observed", f"Observed risk by {at}", self.observed),
            Measure("calibration_slope", "Calibration slope", self.slope),
        ]


def validate(
    model: Model, predicted: Predicted, clinical: Predicted | None, cohort: Cohort
) -> Validation:
    """`clinical` holds the predictions of the clinical variables alone, for the same rows."""
    outcome, groups = predicted.outcome, predicted.groups
    found = BY_KIND[model.outcome](model, predicted)
    if outcome.sites.any():
        pooled = outcome.pooled().measured(predicted.decisions, groups)
        found = replace(found, performance=_measured(predicted), pooled=pooled)
    if clinical:
        alone = BY_KIND[model.outcome](model, clinical).performance
        alone = _measured(clinical) if outcome.sites.any() else alone
        lead, adds = added_value(
            predicted, clinical, cohort.covariates[predicted.rows], cohort.X[predicted.rows]
        )
        found = replace(found, clinical_only=alone, added_value=lead, adds=adds)
    return found


def class_figures(predicted: Predicted, names: Sequence[str]) -> dict[str, ClassFigures]:
    y, groups, logs = predicted.outcome.y, predicted.groups, log_shares(predicted.decisions)
    figures = {}
    for place, name in enumerate(names):
        member, auc = y == place, UNDEFINED
        pairs = Pairs.of_classes(member, predicted.strata)
        [value], [influences] = pairs.concordance(logs.T[[place]])
        if not math.isnan(value):
            patients = [len(np.unique(groups[own])) for own in (member, ~member)]
            auc = score_interval(float(value), patients, variance_over_patients(influences, groups))
        called = predicted.shifted.argmax(axis=1) == place
        figures[name] = ClassFigures(auc=auc, **vars(calls(called, member, groups)))
    return figures


def confusion(predicted: Predicted) -> Ints:
    count = predicted.outcome.width
    cells = predicted.outcome.y * count + predicted.shifted.argmax(axis=1)
    return np.bincount(cells, minlength=count**2).reshape(count, count)


def _two_classes(model: Model, predicted: Predicted) -> Validation:
    decisions, y, sites = predicted.decisions[:, 0], predicted.outcome.y, predicted.outcome.sites
    return validation(decisions, predicted.expected, model.threshold, y, predicted.groups, sites)


def _several_classes(model: Model, predicted: Predicted) -> Validation:
    errors = predicted.expected - np.eye(len(model.classes))[predicted.outcome.y]
    return MulticlassValidation(
        brier=float(np.square(errors).sum(axis=1).mean()),
        classes=class_figures(predicted, model.classes),
        confusion=confusion(predicted).tolist(),
        **_shared(predicted),
    )


def _continuous(model: Model, predicted: Predicted) -> Validation:
    y, expected, groups = predicted.outcome.y, predicted.expected, predicted.groups
    ones, slope, intercept = np.ones((len(y), 1)), UNDEFINED, UNDEFINED
    if predicted.n_patients > 2 and (unit := y.std()):
        design = slope_design(expected / unit, predicted.outcome.sites)
        slope = calibration_slope(fit_least_squares(design, y / unit, groups))
        intercept = fit_least_squares(ones, y - expected, groups).interval(0)
    return ContinuousValidation(slope=slope, intercept=intercept, **_shared(predicted))


def _survival(model: Model, predicted: Predicted) -> Validation:
    outcome, link, groups = predicted.outcome, model.link, predicted.groups
    assert isinstance(outcome, Survival) and isinstance(link, Hazard)
    every = np.arange(len(outcome))
    shared = _shared(replace(predicted, outcome=outcome.held_out(every, every)))
    risks, cox = link.slope * predicted.decisions, Cox(outcome.y, outcome.event, outcome.sites)
    high = risks > link.median_risk
    log_ratio = cox.fit(high.astype(np.float64), groups).interval(0, LARGEST_LOG_ERROR)
    once = predicted.first_rows
    first = outcome.take(once)
    case, weights = predicted.status
    brier = float(np.mean(weights * (case - predicted.expected) ** 2))
    found = SurvivalValidation(
        n_events=outcome.events(groups),
        horizon=outcome.horizon,
        brier=brier if (outcome.y > outcome.horizon).any() else math.nan,
        mean_predicted=float(predicted.expected.mean()),
        observed=risk_by(outcome.horizon, outcome.y, outcome.event, len(every) / len(once)),
        hazard_ratio=exponential(log_ratio),
        log_rank_p=(
            log_rank_p(first.y, first.event, high[once, 0].astype(np.int64), first.sites)
            if first.event.any()
            else math.nan
        ),
        slope=calibration_slope(cox.fit(risks, groups)),
        time_ratio=_other_time_unit(link, outcome),
        **shared,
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


BY_KIND: dict[str, Callable[[Model, Predicted], Validation]] = {
    "classes": _two_classes,
    "multiclass": _several_classes,
    "continuous": _continuous,
    "survival": _survival,
}


def exponential(logarithm: Interval) -> Interval:
    if math.isnan(logarithm.value):
        return UNDEFINED
    return Interval(*np.exp([logarithm.value, logarithm.low, logarithm.high]).tolist())


def _shared(predicted: Predicted) -> dict[str, Any]:
    outcome = predicted.outcome
    details = outcome.details(predicted.decisions[None])
    return {
        "n_samples": len(outcome),
        "metric": outcome.metric,
        "performance": _measured(predicted),
        **{name: float(value) for name, [value] in details.items()},
    }


def _measured(predicted: Predicted) -> Interval:
    return predicted.outcome.measured(predicted.decisions, predicted.groups)
