"""An external validation in a few sentences."""

import math
from collections.abc import Iterator, Sequence

from raysel.metrics.interval import UNDEFINED, Interval
from raysel.metrics.validation import Calibrated, Measure, TwoClassValidation
from raysel.report.wording import (
    NOTHING,
    class_name,
    counted,
    form_for,
    interval,
    listed,
    metric_name,
    p_value,
    short,
    signed,
    those_that_hold,
)
from raysel.study.external import LARGE_SHIFT, External
from raysel.study.result import StoredResult
from raysel.study.validation import ContinuousValidation, SurvivalValidation

NO_SIGNAL = "This run found no reliable signature, so do not rely on its predictions."
NAMED, FEWEST_PATIENTS = 3, 20


def holds(result: StoredResult, cohort: External) -> bool:
    return cohort.validation.performance.low > result.outcome_type.chance


def headline(result: StoredResult, cohort: External) -> str:
    found, metric = cohort.validation, metric_name(result)
    who = counted(cohort.predicted.n_patients, "patient")
    if isinstance(found, TwoClassValidation):
        positive = class_name(result, result.positive or "")
        who += f"; {positive} in {cohort.description.patients[2]:,}"
    elif isinstance(found, SurvivalValidation):
        who += f", {counted(found.n_events, 'event')}"
    if math.isnan(found.performance.value):
        return f"{cohort.name} ({who}) has no {metric}: its patients do not differ in outcome."
    within = " within sites" if found.pooled else ""
    if cohort.is_training:
        verdict = "These are the rows that the model was trained on, so it is too good."
    elif holds(result, cohort):
        verdict = "That is better than chance."
    else:
        verdict = "That is not clearly better than chance."
    kind = "Training" if cohort.is_training else "External"
    return f"{cohort.name} ({who}): {kind} {metric}{within} {found.performance}. {verdict}"


def expectation(result: StoredResult) -> str:
    if not result.signal:
        return (
            f"The study itself found no reliable signature: its {metric_name(result)} was "
            f"{result.performance}. So read a good result here as a lead that needs confirming, "
            "and do not rely on the model's predictions."
        )
    return f"The study's own {metric_name(result)} to expect was {result.performance}."


def findings(result: StoredResult, cohort: External) -> Iterator[str]:
    found = cohort.validation
    if cohort.predicted.n_patients < FEWEST_PATIENTS:
        yield f"Under {FEWEST_PATIENTS} patients are too few for these figures to mean much."
    if found.added_value and not math.isnan(found.added_value.value):
        verdict = "add" if found.added_value.low > 0 else "do not clearly add"
        yield (
            f"The features {verdict} to the clinical variables here: the difference is "
            f"{signed(found.added_value)}."
        )
    if isinstance(found, Calibrated):
        yield from _calibration(cohort, found.slope)
    moved = sorted(
        (own for own in cohort.shifts if abs(own.shift) > LARGE_SHIFT), key=lambda s: -abs(s.shift)
    )
    if moved:
        names = [f"{short(own.name)} ({own.shift:+.1f})" for own in moved[:NAMED]]
        yield (
            f"Of {counted(len(cohort.shifts), 'variable')}, {len(moved)} shifted by more than "
            f"{LARGE_SHIFT:g} standard deviations{', most of all' if moved[NAMED:] else ':'} "
            f"{listed(names)}."
        )
    else:
        yield f"No variable shifted by more than {LARGE_SHIFT:g} standard deviations."


def measures_table(cohorts: Sequence[External]) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each figure with a column for each cohort."""
    cells: dict[str, list[str]] = {}
    for place, cohort in enumerate(cohorts):
        for measure in cohort.measures():
            cells.setdefault(measure.label, [NOTHING] * len(cohorts))[place] = _cell(measure)
    header = ["<", *(cohort.name for cohort in cohorts)]
    return header, [[label, *own] for label, own in cells.items()]


def _cell(measure: Measure) -> str:
    key, _, estimate = measure
    if key == "log_rank_p":
        return p_value(estimate.value)
    if key == "mae":
        return interval(estimate, form_for(estimate.value))
    if key in ("calibration_intercept", "calibration_slope", "hazard_ratio"):
        width = estimate.high - estimate.low
        return interval(estimate, "z.2f" if 0.1 <= width < 100 else form_for(width))
    return interval(estimate, "+z.3f" if key == "added_value" else "z.3f")


def _calibration(cohort: External, slope: Interval) -> Iterator[str]:
    found = cohort.validation
    excess = UNDEFINED  # observed less predicted, on some scale
    if isinstance(found, TwoClassValidation | ContinuousValidation):
        excess = found.intercept
    elif isinstance(found, SurvivalValidation):
        seen, mean = found.observed, found.mean_predicted
        excess = Interval(seen.value - mean, seen.low - mean, seen.high - mean)
    what = "values" if isinstance(found, ContinuousValidation) else "risks"
    faults = those_that_hold(
        {
            "too low on average": excess.low > 0,
            "too high on average": excess.high < 0,
            "too extreme": slope.high < 1,
            "too close together": slope.low > 1,
        }
    )
    if faults:
        yield f"The predicted {what} are {listed(faults)}."
    elif not math.isnan(slope.value + excess.value):
        yield "Calibration shows no clear fault."
    if math.isnan(slope.value):
        yield (
            "No calibration slope is given: the predictions vary too little, or the patients are "
            "too few or too cleanly separated, to measure one."
        )
