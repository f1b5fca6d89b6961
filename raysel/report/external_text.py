"""An external validation in a few sentences."""

import math
from collections.abc import Iterator, Sequence

from raysel.data.wording import some
from raysel.metrics.validation import Calibrated, Measure
from raysel.report.presentation import presentation_of
from raysel.report.wording import (
    NOTHING,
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
from raysel.study.result.stored import StoredResult
from raysel.study.result.verdict import Verdict
from raysel.validation.external import EMPTY, LARGE_SHIFT, External, ExternalVerdict

NAMED, FEWEST_PATIENTS = 3, 20


def without_signature(result: StoredResult) -> str:
    if result.verdict is Verdict.NO_SIGNAL:
        return "This run found no reliable signature, so do not rely on its predictions."
    return "This run found no signature that adds to the clinical variables, which predict here."


def headline(result: StoredResult, cohort: External) -> str:
    found, metric = cohort.validation, metric_name(result)
    presentation = presentation_of(result)
    who = counted(cohort.predicted.n_patients, "patient") + presentation.cohort_cases(cohort)
    if math.isnan(found.performance.value):
        return f"{cohort.name} ({who}) has no {metric}: its patients do not differ in outcome."
    within = " within sites" if found.pooled else ""
    kind = "Training" if cohort.verdict is ExternalVerdict.TRAINING else "External"
    sentences = [f"{kind} {metric}{within} {found.performance}.", _verdict(result, cohort)]
    sentences += [*_left_out(cohort), *presentation.cohort_warnings(cohort)]
    return f"{cohort.name} ({who}): {' '.join(sentences)}"


def _verdict(result: StoredResult, cohort: External) -> str:
    if cohort.verdict is ExternalVerdict.TRAINING:
        return "These are rows that the model was trained on, so it is too good."
    if cohort.verdict is ExternalVerdict.INCOMPLETE:
        share = sum(cohort.gaps.values()) / len(cohort.gaps)
        return (
            f"That is no test of the model: {share:.0%} of its features' values are missing here."
        )
    if cohort.verdict is not ExternalVerdict.WORSE:
        return f"That is {cohort.verdict}."
    return presentation_of(result).worse_than_chance()


def _left_out(cohort: External) -> Iterator[str]:
    if cohort.training_rows:
        yield f"It is without {counted(cohort.training_rows, 'row')} that the model was trained on."


def expectation(result: StoredResult) -> str:
    figure = f"{metric_name(result)} to expect was {result.performance}"
    if result.verdict is Verdict.NO_SIGNAL:
        return (
            f"The study itself found no reliable signature: its {figure}. So read a good result "
            "here as a lead that needs confirming, and do not rely on the model's predictions."
        )
    if not result.has_signature:
        return (
            "The study itself found no signature that adds to the clinical variables, so a good "
            f"result here may be theirs alone. Its {figure}."
        )
    return f"The study's own {figure}."


def warnings(result: StoredResult, cohort: External) -> Iterator[str]:
    """What a caller who gets only the figures must know."""
    doubtful = (ExternalVerdict.TRAINING, ExternalVerdict.INCOMPLETE, ExternalVerdict.WORSE)
    if cohort.verdict in doubtful:
        yield f"The {metric_name(result)} is {cohort.validation.performance}."
        yield _verdict(result, cohort)
    yield from _left_out(cohort)
    yield from presentation_of(result).cohort_warnings(cohort)
    if not result.has_signature:
        yield without_signature(result)


def findings(result: StoredResult, cohort: External) -> Iterator[str]:
    found = cohort.validation
    if cohort.predicted.n_patients < FEWEST_PATIENTS:
        yield f"Under {FEWEST_PATIENTS} patients are too few for these figures to mean much."
    if empty := [short(name) for name, share in cohort.gaps.items() if share >= EMPTY]:
        yield (
            f"Empty here, or nearly, are {len(empty)} of the model's "
            f"{counted(len(cohort.gaps), 'feature')}: {some(empty, NAMED)}. Their gaps took the "
            "training median."
        )
    yield from _added_value(result, cohort)
    is_comparable = cohort.verdict is not ExternalVerdict.INCOMPLETE and found.predictions_apply
    if isinstance(found, Calibrated) and is_comparable:
        yield from _calibration(found, presentation_of(result).predictions)
    moved = sorted(
        (variable for variable in cohort.shifts if abs(variable.shift) > LARGE_SHIFT),
        key=lambda s: -abs(s.shift),
    )
    if moved:
        names = [f"{short(variable.name)} ({variable.shift:+.1f})" for variable in moved[:NAMED]]
        yield (
            f"Of {counted(len(cohort.shifts), 'variable')}, {len(moved)} shifted by more than "
            f"{LARGE_SHIFT:g} standard deviations{', most of all' if moved[NAMED:] else ':'} "
            f"{listed(names)}."
        )
    else:
        other = " other" if empty else ""
        yield f"No{other} variable shifted by more than {LARGE_SHIFT:g} standard deviations."


def _added_value(result: StoredResult, cohort: External) -> Iterator[str]:
    found = cohort.validation
    if not (found.added_value and found.clinical_only) or math.isnan(found.performance.value):
        return
    if math.isnan(found.added_value.value):
        yield "Too few rows have every clinical value to test the features against them."
        return
    rows, complete = found.n_samples, cohort.complete_rows
    among = f" in the {complete:,} rows with no gap in them" if complete < rows else ""
    is_below_chance = found.clinical_only.value < result.outcome_type.chance
    difference = "lead over chance" if is_below_chance else "difference"
    yield (
        f"The features {'add' if found.adds else 'do not clearly add'} to the clinical variables "
        f"here: the {difference}{among} is {signed(found.added_value)}."
    )
    if found.added_value.low > 0 and not found.adds and cohort.verdict is ExternalVerdict.BETTER:
        yield "A clinical model fitted to this cohort might do as well."


def measures_table(cohorts: Sequence[External]) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each figure with a column for each cohort."""
    cells: dict[str, list[str]] = {}
    labels: dict[str, str] = {}
    # A cohort of several sites has the most figures, and the fullest names for them.
    for place, cohort in sorted(enumerate(cohorts), key=lambda pair: not pair[1].validation.pooled):
        for measure in cohort.measures():
            label = labels.setdefault(measure.key, measure.label)
            cells.setdefault(label, [NOTHING] * len(cohorts))[place] = _cell(measure)
    header = ["<", *(cohort.name for cohort in cohorts)]
    return header, [[label, *row_cells] for label, row_cells in cells.items()]


def _cell(measure: Measure) -> str:
    estimate = measure.estimate
    match measure.style:
        case "p":
            return p_value(estimate.value)
        case "by size":
            return interval(estimate, form_for(estimate.value))
        case "by width":
            width = estimate.high - estimate.low
            return interval(estimate, "z.2f" if 0.1 <= width < 100 else form_for(width))
        case "signed":
            return interval(estimate, "+z.3f")
    return interval(estimate)


def _calibration(found: Calibrated, what: str) -> Iterator[str]:
    excess, slope = found.excess, found.slope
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
