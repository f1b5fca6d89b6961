"""The report of an external validation, with each cohort apart, and validation.csv."""

import math
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from raysel import __version__
from raysel.errors import InputError
from raysel.report import external_text
from raysel.report.blocks import Banner, Block, Figure, PageTable, Section, Text, table_of
from raysel.report.canvas import styled
from raysel.report.cohort import cohort_table
from raysel.report.forests import shifts
from raysel.report.page import write_page
from raysel.report.presentation import Curves, presentation_of
from raysel.report.signature import model_output
from raysel.report.wording import counted, metric_name, number
from raysel.spreadsheet import write_csv
from raysel.storage.folder import PAGE
from raysel.study.result.stored import StoredResult
from raysel.validation.external import LARGE_SHIFT, External, ExternalVerdict

NUMBERS, COLUMNS = "validation.csv", ("cohort", "figure", "class", "value", "low", "high")
FILES = (PAGE, NUMBERS, "figures", "tables")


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
        estimates = [(measure.key, "", measure.estimate) for measure in cohort.measures()]
        estimates += found.class_estimates()
        rows += [(cohort.name, key, label, e.value, e.low, e.high) for key, label, e in estimates]
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _performance(result: StoredResult, cohorts: Sequence[External]) -> PageTable:
    header, rows = external_text.measures_table(cohorts)
    presentation = presentation_of(result)
    note = (
        "With 95% intervals; validation.csv has them unrounded. A dash is a figure that the cohort "
        f"cannot settle. {model_output(result)} {presentation.calibration_note}"
    )
    if presentation.across_sites_note and any(cohort.validation.pooled for cohort in cohorts):
        note = f"{note.strip()} {presentation.across_sites_note}"
    return PageTable(
        "performance", "The frozen model on each cohort", header, rows, note, marked=[0]
    )


def _cohort(result: StoredResult, cohort: External, place: int) -> Iterator[Block]:
    found, presentation = cohort.validation, presentation_of(result)
    yield Text(" ".join(external_text.findings(result, cohort)))
    if found.predictions_apply:
        curves = Curves(cohort.predicted, cohort.clinical, found.performance, vars(found))
        yield Figure(
            f"curves_{place}",
            f"{presentation.curves_title}: {cohort.name}",
            presentation.cohort_curves_note(cohort),
            presentation.draw_curves(curves),
        )
    yield from presentation.cohort_blocks(cohort, place)


def _differences(result: StoredResult, cohorts: Sequence[External]) -> Iterator[Block]:
    described = [
        ("Training", result.cohort),
        *((cohort.name, cohort.description) for cohort in cohorts),
    ]
    groups = {label: presentation_of(result).group_name(label) for label in result.classes}
    yield cohort_table(
        "The cohorts",
        [(name, description, 0) for name, description in described if description],
        (),
        groups,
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
    names = list(dict.fromkeys(variable.name for cohort in cohorts for variable in cohort.shifts))
    columns = {"<Variable": names}
    for cohort in cohorts:
        for heading, field, form in (("shift", "shift", "+z.2f"), ("clipped", "outside", ".0%")):
            values = {variable.name: getattr(variable, field) for variable in cohort.shifts}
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
    yield f"Performance was measured by the {metric_name(result)}."
    yield presentation_of(result).external_methods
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
