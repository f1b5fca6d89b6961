"""A study's report and an external validation, beside a careful user's script for each.

The script draws the same kinds of figures in the same formats, and writes its tables as HTML and
CSV. It writes no prose, and is handed the study's results. Both sides are warm, on one core.
"""

from functools import partial
from itertools import count, product

import cohorts
import numpy as np
import pandas as pd
from careful_report import careful_report
from careful_validation import bootstrap, careful_validation, frozen
from common import cpu_seconds, simulated, standardised

import raysel
from raysel.backends.threads import one_thread
from raysel.report.external_page import write_validation
from raysel.report.study_page import write_report
from raysel.validation.external import external
from raysel.validation.predicting import held_out

KINDS, PATIENTS, COLUMNS = ("classes", "survival"), (100, 20_000), 100
DRAWS = 1000


def frame(outcome, **columns):
    event = getattr(outcome, "event", None)
    return pd.DataFrame(columns | {"y": outcome.y} | ({} if event is None else {"event": event}))


def studied(kind, patients):
    """A study's result and table, and a table of as many new patients."""
    X = simulated("", 2 * patients, COLUMNS).X
    risk = standardised(X)[:, 1:6] @ [1.5, -1.2, 1, 0.8, 0.6]
    data = cohorts.simulated(kind, X, risk, np.random.default_rng(0))
    table = frame(data, **dict(zip(data.features, X.T, strict=True)))
    event = "event" if kind == "survival" else None
    result = raysel.compare(table[:patients], "y", event=event, backend="serial")
    return result, table[:patients], table[patients:]


def validation(result, path, folder):
    cohort = result.read([path], target=result.target, event=result.event)
    write_validation(result, [external("new", result, result.model, cohort)], folder)


def compared(kind, patients, folder):
    size, numbers = f"{kind}, {patients:,} patients", count()
    result, training, new = studied(kind, patients)

    def timed(work, *arguments):
        def in_a_new_folder():
            (out := folder / f"{kind} {patients} {next(numbers)}").mkdir()
            work(*arguments, out)

        return cpu_seconds(in_a_new_folder, 2)

    found = held_out(result)
    columns = {"score": found.decisions[:, 0], "risk": found.expected, "patient": found.groups}
    theirs = timed(careful_report, result, training, frame(found.outcome, **columns))
    yield "the report", size, timed(write_report, result), "careful script", theirs

    new.to_csv(path := folder / "new.csv", index=False)
    own = timed(validation, result, path)
    predict = frozen(training, result.features, result.horizon)
    trained = training[result.features].describe()
    theirs = timed(careful_validation, path, predict, trained, result.horizon)
    yield "a validation", size, own, "careful script, with no bootstrap", theirs
    # Every draw costs the same, and for a large cohort a thousand take many minutes.
    draws = max(10_000 // patients, 2)
    interval = cpu_seconds(partial(bootstrap, predict(new), draws)) * DRAWS / draws
    yield "a validation", size, own, "careful script", theirs + interval


def measure(folder):
    with one_thread():
        for kind, patients in product(KINDS, PATIENTS):
            yield from compared(kind, patients, folder)
