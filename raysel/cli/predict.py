"""raysel predict: a run's frozen model on new patients."""

import argparse
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.terminal import printable, say
from raysel.data.reading import Reading
from raysel.errors import InputError
from raysel.spreadsheet import write_csv
from raysel.study.planning.jobs import stem
from raysel.study.planning.settings import Design, validated

HEADERS = (b"id,probability,class", b"id,class,probability_", b"id,prediction", b"id,risk,")

SETTLED_IN_TRAINING = {
    *("outcome", "classes", "clinical", "adjust"),
    *("feature", "drop", "retest", "min_icc"),
}


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder")
    add_settings(parser, Reading, skip=SETTLED_IN_TRAINING)
    parser.add_argument(
        "--trust", action="store_true", help="let a model with a user's own classifier run its code"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--times", default=(), help="when to predict survival, such as 12,36,60")
    parser.add_argument("--out", type=Path, help="a CSV file for the predictions; else they print")


def run(arguments: argparse.Namespace) -> None:
    from raysel.api.results import Result
    from raysel.cli.show import show_validation
    from raysel.report.external_text import without_signature
    from raysel.storage.stored import read_result
    from raysel.validation.external import external

    reading, out = typed_settings(arguments, Reading), arguments.out
    if not (tables := reading.pop("tables", None)):
        raise InputError("Name the table of patients to predict.")
    if out and (out.is_dir() or (out.is_file() and not out.read_bytes().startswith(HEADERS))):
        raise InputError(f"{out} holds something other than predictions. Choose another --out.")
    result = Result.of(read_result(arguments.run, arguments.trust))
    if result.event and "target" in reading:
        reading.setdefault("event", result.event)
    times = validated(Design, {"times": arguments.times}).times
    cohort = result.read(tables, **reading)
    predictions = result.frozen_model().predictions(cohort, times)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
    write_csv(predictions, out or (text := StringIO()))
    if not out:
        print(printable(text.getvalue().replace("\r\n", "\n")), end="")
    with redirect_stdout(sys.stdout if out else sys.stderr):
        for note in cohort.notes:
            say(note)
        if cohort.y is not None:
            name = stem(tables[0].partition("?")[0])
            show_validation(result, [external(name, result, result.frozen_model(), cohort)])
        elif not result.has_signature:
            say(without_signature(result))
        if out:
            say(f"Wrote a prediction for each row to {out}")
