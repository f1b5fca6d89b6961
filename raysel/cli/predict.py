"""raysel predict: a run's frozen model on new patients."""

import argparse
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING

from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.terminal import printable, say, show_table
from raysel.data.reading import Reading
from raysel.errors import InputError
from raysel.spreadsheet import write_csv
from raysel.study.settings import Design, validated

if TYPE_CHECKING:
    from raysel.metrics.validation import Validation

SETTLED_IN_TRAINING = {
    "outcome",
    "classes",
    "clinical",
    "adjust",
    "feature",
    "drop",
    "retest",
    "min_icc",
}
HEADERS = (b"id,probability,class", b"id,class,probability_", b"id,prediction", b"id,risk,")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder")
    add_settings(parser, Reading, skip=SETTLED_IN_TRAINING)
    parser.add_argument("--times", default=(), help="when to predict survival, such as 12,36,60")
    parser.add_argument("--out", type=Path, help="a CSV file for the predictions; else they print")


def run(arguments: argparse.Namespace) -> None:
    from raysel.api.results import Result
    from raysel.report.answer import metric_name
    from raysel.study.stored import read_result
    from raysel.study.validation import Performance, validate

    reading, out = typed_settings(arguments, Reading), arguments.out
    if not (tables := reading.pop("tables", None)):
        raise InputError("Name the table of patients to predict.")
    if out and (out.is_dir() or (out.is_file() and not out.read_bytes().startswith(HEADERS))):
        raise InputError(f"{out} holds something other than predictions. Choose another --out.")
    result = Result.of(read_result(arguments.run))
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
        if not result.signal:
            say("This run found no reliable signature, so do not rely on its predictions.")
        if cohort.y is not None:
            kind = "Training" if result.frozen_model().was_trained_on(cohort) else "External"
            found = validate(result.frozen_model(), cohort)
            if isinstance(found, Performance):
                say(f"{kind} {metric_name(result)} {found.performance}", style="bold")
            else:
                _show(found, str(result.positive), kind)
        if out:
            say(f"Wrote a prediction for each row to {out}")


def _show(found: "Validation", positive: str, kind: str) -> None:
    say(f"{found.n_samples:,} rows with an outcome, {found.n_positive:,} of class {positive}")
    method = ", by DeLong's method" * (0 < found.auc.value < 1)
    say(f"{kind} AUC {found.auc}{method}", style="bold")
    say(f"At the threshold fixed in training, a probability of {found.threshold:.3f}:")
    say(f"  sensitivity {found.sensitivity}\n  specificity {found.specificity}")
    say(
        f"Calibration: slope {found.calibration_slope:.2f}, Brier score {found.brier:.3f}, "
        f"{found.mean_predicted:.1%} predicted against {found.mean_observed:.1%} observed"
    )
    rows = [[f"{share:.1%}" for share in point] for point in found.calibration_curve]
    show_table(("predicted", "observed"), rows)
