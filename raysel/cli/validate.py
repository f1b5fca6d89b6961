"""raysel validate: a run's frozen model on external cohorts, in one report."""

import argparse
import hashlib
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.predict import add_model_arguments
from raysel.cli.terminal import console, printable, say
from raysel.errors import InputError
from raysel.study.planning.execution import Execution
from raysel.study.planning.jobs import stem
from raysel.study.planning.settings import validated
from raysel.tracking.tracker import Tracker

if TYPE_CHECKING:
    from raysel.api.results import Result
    from raysel.validation.external import External

TRACKING = {"tracking", "tracking_uri", "experiment"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "--one-cohort", action="store_true", help="join the tables; otherwise each is a cohort"
    )
    parser.add_argument("--out", type=Path, help="the report's folder (default: RUN/validation)")
    add_settings(parser, Execution, skip=Execution.model_fields.keys() - TRACKING)


def run(arguments: argparse.Namespace) -> None:
    from raysel.data.reading import Reading

    reading = typed_settings(arguments, Reading)
    if not (tables := reading.pop("tables", None)):
        raise InputError("Name a table for each cohort.")
    typed = {key: value for key, value in vars(arguments).items() if key in TRACKING}
    execution, out = validated(Execution, typed), arguments.out or arguments.run / "validation"
    with ExitStack() as resources:
        # First, so that MLflow starts while the cohorts are read.
        tracker = resources.enter_context(Tracker(execution, _warn)) if execution.tracking else None
        result, cohorts = _validated(arguments, tables, reading, out)
        say(f"\nReport:  {out / 'report.html'}\nNumbers: {out / 'validation.csv'}")
        if tracker and (where := _tracked(tracker, arguments.run, result, cohorts, out)):
            say(f"MLflow:  {where}")


def _validated(
    arguments: argparse.Namespace, tables: list[str], reading: dict[str, Any], out: Path
) -> tuple[Result, list[External]]:
    from raysel.api.results import Result
    from raysel.cli.show import show_validation
    from raysel.report.external_page import check_folder, write_validation
    from raysel.storage.stored import read_result
    from raysel.validation.external import external

    result = Result.of(read_result(arguments.run, arguments.trust))
    model = result.frozen_model()
    check_folder(out)
    reading = {"target": result.target, "event": result.event} | reading
    cohorts = []
    for name, files in _named(tables, arguments.one_cohort).items():
        try:
            cohorts.append(external(name, result, model, result.read(files, **reading)))
        except InputError as error:
            raise InputError(f"{name}: {error}" if tables[1:] else str(error)) from None
        for note in cohorts[-1].notes:
            say(f"{name}: {note}")
    write_validation(result, cohorts, out)
    show_validation(result, cohorts)
    return result, cohorts


def _named(tables: list[str], one_cohort: bool) -> dict[str, list[str]]:
    """Each cohort's files by its name, which has the file's folder if it needs it."""
    stems = [stem(table.partition("?")[0]) for table in tables]
    if one_cohort:
        return {stems[0]: tables}
    cohorts = {}
    for table, name in zip(tables, stems, strict=True):
        if stems.count(name) > 1:
            name = f"{Path(table).absolute().parent.name} {name}"
        if name in cohorts:
            raise InputError(f"Two cohorts would be named {name!r}. Rename one of the files.")
        cohorts[name] = [table]
    return cohorts


def _tracked(
    tracker: Tracker, run: Path, result: Result, cohorts: list[External], out: Path
) -> str | None:
    """A run for each cohort, under the study's. A store that lacks the study gets its figures."""
    from raysel.report import external_text
    from raysel.report.answer import answer
    from raysel.report.external_page import FILES
    from raysel.tracking.entries import study_entry, validation_entry

    key = _key_of(run)
    tracker.open()
    tracker.attach(study_entry(key, result, answer(result)))
    for cohort in cohorts:
        text = [external_text.headline(result, cohort), *external_text.findings(result, cohort)]
        text.insert(1, external_text.expectation(result))
        logged = validation_entry(key, result, cohort, text)
        tracker.begin(logged, key, [])
        tracker.finish(logged["key"], out, [name for name in FILES if (out / name).exists()])
    return tracker.wait()


def _key_of(run: Path) -> str:
    """What ties the folder to its MLflow run. Nothing is written to a folder that has lost it."""
    from raysel.storage.folder import RESULT, TRACKING_KEY
    from raysel.storage.layout import tracking_key

    if (run / TRACKING_KEY).exists():
        return tracking_key(run)
    return hashlib.sha256((run / RESULT).read_bytes()).hexdigest()


def _warn(failure: str) -> None:
    message = f"Tracking failed. {failure} The report is not affected."
    console(stderr=True).print(printable(message), style="yellow", soft_wrap=True)
