"""The report of an external validation, with each cohort apart, and validation.csv."""

import math
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

import pandas as pd

from raysel import __version__
from raysel.errors import InputError
from raysel.outcomes.survival.outcome import Hazard, Survival
from raysel.report import external_text
from raysel.report.blocks import Banner, Block, Figure, PageTable, Section, Text, table_of
from raysel.report.canvas import styled
from raysel.report.cohort import cohort_table
from raysel.report.curves import CURVES, RISK_PANELS, ROC_WITHIN_SITES, panels
from raysel.report.forests import shifts
from raysel.report.page import PAGE, write_page
from raysel.report.performance import ACROSS_SITES, classes_table
from raysel.report.risk_groups import risk_groups
from raysel.report.signature import model_output
from raysel.report.wording import class_name, counted, metric_name, number, p_equals
from raysel.spreadsheet import write_csv
from raysel.study.result.stored import StoredResult
from raysel.validation.external import LARGE_SHIFT, External, ExternalVerdict
from raysel.validation.validator import MulticlassValidation, SurvivalValidation

NUMBERS, COLUMNS = "validation.csv", ("cohort", "figure", "class", "value", "low", "high")
FILES = (PAGE, NUMBERS, "figures", "tables")
CALIBRATION = {
    "classes": "The calibration intercept is on the log odds: 0 is right, and above 0 the model "
    "predicts too few positives. A slope of 1 is right, and under 1 the probabilities are too "
    "extreme.",
    "continuous": "The calibration intercept is the mean of observed less predicted. A slope of 1 "
    "is right, and under 1 the predictions are too extreme.",
    "survival": "A calibration slope of 1 is right, and under 1 the risks are too extreme.",
}
INTERVALS = {
    "classes": "The AUC has DeLong's interval, and proportions have Wilson's.",
    "survival": "The observed risk is Kaplan and Meier's. Uno's C, the time-dependent AUC, the "
    "Brier score and net benefit were weighted by this cohort's chance of being uncensored.",
    "continuous": "R² is against each cohort's own mean.",
    "multiclass": "Each class was scored against the rest.",
}


def check_folder(folder: Path) -> None:
    """Only an earlier validation may be replaced."""
    held = {path.name for path in folder.iterdir()} - {".DS_Store"} if folder.is_dir() else set()
    header = ",".join(COLUMNS).encode()
    earlier = NUMBERS in held and (folder / NUMBERS).read_bytes().startswith(header)
    if folder.is_file() or (held and not (earlier and held <= set(FILES))):
        raise InputError(f"{folder} holds something other than a validation. Choose another --out.")


def write_validation(result: StoredResult, cohorts: Sequence[External], folder: Path) -> None:
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(numbers(cohorts), folder / NUMBERS)
    for name in ("figures", "tables"):
        shutil.rmtree(folder / name, ignore_errors=True)
    sentences = [external_text.headline(result, cohort) for cohort in cohorts]
    positive = result.has_signature and all(c.verdict is ExternalVerdict.BETTER for c in cohorts)
    with styled():
        verdict = Banner([*sentences, external_text.expectation(result)], positive)
        sections = [
            Section("The answer", [verdict]),
            Section("Performance", [_performance(result, cohorts)]),
            *(
                Section(f"Cohort {place}: {cohort.name}", list(_cohort(result, cohort, place)))
                for place, cohort in enumerate(cohorts, start=1)
            ),
            Section("How the cohorts differ from training", list(_differences(result, cohorts))),
            Section("Methods, for a paper", [Text(" ".join(_methods(result, cohorts)))]),
        ]
        write_page(f"External validation of {result.name}", sections, folder)


def numbers(cohorts: Sequence[External]) -> pd.DataFrame:
    """A row for each cohort and figure, unrounded."""
    rows: list[tuple[object, ...]] = []
    for cohort in cohorts:
        found = cohort.validation
        rows.append((cohort.name, "n_samples", "", found.n_samples, math.nan, math.nan))
        estimates = [(key, "", estimate) for key, _, estimate in cohort.measures()]
        for label, own in found.classes.items() if isinstance(found, MulticlassValidation) else ():
            estimates += [(item.name, label, getattr(own, item.name)) for item in fields(own)]
        rows += [(cohort.name, key, label, e.value, e.low, e.high) for key, label, e in estimates]
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _performance(result: StoredResult, cohorts: Sequence[External]) -> PageTable:
    header, rows = external_text.measures_table(cohorts)
    note = (
        "With 95% intervals; validation.csv has them unrounded. A dash is a figure that the cohort "
        f"cannot settle. {model_output(result)} {CALIBRATION.get(result.outcome, '')}"
    )
    if result.classes and any(cohort.validation.pooled for cohort in cohorts):
        note = f"{note.strip()} {ACROSS_SITES}"
    return PageTable(
        "performance", "The frozen model on each cohort", header, rows, note, marked=[0]
    )


def _cohort(result: StoredResult, cohort: External, place: int) -> Iterator[Block]:
    found, predicted = cohort.validation, cohort.predicted
    yield Text(" ".join(external_text.findings(result, cohort)))
    if not cohort.time_ratio:
        picture = panels(result, predicted, cohort.clinical, found.performance, vars(found))
        note = RISK_PANELS if result.outcome in ("classes", "survival") else ""
        if found.pooled and result.outcome != "continuous":
            note = f"{ROC_WITHIN_SITES} {note}".strip()
        yield Figure(f"curves_{place}", f"{CURVES[result.outcome]}: {cohort.name}", note, picture)
    if isinstance(found, MulticlassValidation):
        yield classes_table(f"classes_{place}", f"Each class in {cohort.name}", found.classes)
    link = result.model and result.model.link
    if isinstance(found, SurvivalValidation) and isinstance(link, Hazard):
        assert isinstance(predicted.outcome, Survival)
        heading = None if math.isnan(found.log_rank_p) else f"Log-rank {p_equals(found.log_rank_p)}"
        high = link.slope * predicted.decisions[:, 0] > link.median_risk
        once = predicted.first_rows
        yield Figure(
            f"kaplan_meier_{place}",
            f"Kaplan-Meier curves: {cohort.name}",
            "The groups are cut at the training cohort's median risk. Bands are 95% intervals.",
            risk_groups(predicted.outcome.take(once), high[once], result.target, heading),
        )


def _differences(result: StoredResult, cohorts: Sequence[External]) -> Iterator[Block]:
    described = [("Training", result.cohort), *((own.name, own.description) for own in cohorts)]
    groups = {label: class_name(result, label) for label in result.classes}
    yield cohort_table(
        "The cohorts", [(name, own, 0) for name, own in described if own], (), groups
    )
    if not any(cohort.shifts for cohort in cohorts):
        return
    yield Figure(
        "shifts",
        "How far each variable has shifted",
        "A cohort's median less training's (for yes or no, its share), before any harmonising. The "
        f"band spans {LARGE_SHIFT:g} standard deviations each way. A point on the edge lies "
        "beyond it.",
        shifts(cohorts),
    )
    names = list(dict.fromkeys(own.name for cohort in cohorts for own in cohort.shifts))
    columns = {"<Variable": names}
    for cohort in cohorts:
        for heading, field, form in (("shift", "shift", "+z.2f"), ("clipped", "outside", ".0%")):
            values = {own.name: getattr(own, field) for own in cohort.shifts}
            columns[f"{cohort.name}: {heading}"] = [
                number(values.get(name, math.nan), form) for name in names
            ]
    note = (
        "A shift is of the median over all rows, in training's standard deviations. Clipped is the "
        "share of rows beyond the range that the model holds values within: about 5% in training."
    )
    yield table_of("shifts", "Each variable's shift", columns, note)


def _methods(result: StoredResult, cohorts: Sequence[External]) -> Iterator[str]:
    assert result.model
    apart = ", each analysed apart" if cohorts[1:] else ""
    yield (
        f"The model of {counted(len(result.features), 'feature')}, developed on "
        f"{counted(result.n_patients, 'patient')}, was frozen and applied to "
        f"{counted(len(cohorts), 'cohort')}{apart}. No coefficient, threshold or "
        "calibration was refitted. Missing values were filled as in training, and rows with no "
        "outcome or no feature were left out."
    )
    if result.model.harmonizes:
        yield "A new site of ten or more rows was harmonised from its own rows, without outcomes."
    yield f"Performance was measured by the {metric_name(result)}. {INTERVALS[result.outcome]}"
    if any(cohort.validation.pooled for cohort in cohorts):
        yield "Within sites, the interval is a score interval. A slope was fitted within sites too."
    if any(cohort.clinical for cohort in cohorts):
        yield (
            "The added value is the paired difference from a model of the clinical variables "
            "alone, which was frozen with the main one, in the rows with every clinical value. "
            "The features were said to add if it was clearly positive, and the model's score was "
            "also associated with the outcome given the cohort's own clinical variables."
        )
    yield f"Analyses used raysel {__version__}."
