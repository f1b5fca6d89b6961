"""The kind of outcome, and the problems that it poses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raysel.arrays import Ints
from raysel.data.combine.join import Joined
from raysel.data.findings import Code
from raysel.data.io.cells import Texts, as_labels
from raysel.data.kinds import kind_of_numbers
from raysel.data.outcome.classes import class_outcomes
from raysel.data.outcome.intervals import with_intervals_joined
from raysel.data.outcome.times import times_and_events
from raysel.data.reading import Reading
from raysel.data.schema.named import Named, Variable
from raysel.data.schema.schema import OutcomeColumns
from raysel.data.wording import counted, some
from raysel.data.words import follow_up
from raysel.errors import InputError
from raysel.outcome_kinds import OutcomeForm

MIN_PATIENTS = 4  # of each class
MIN_EVENTS = MIN_MEASURED = 8  # patients with an event, or with a continuous outcome
MOSTLY_NUMBERS = 0.8


def find_outcomes(
    joined: Joined, named: Named, reading: Reading, patients: Ints
) -> list[OutcomeColumns]:
    """One outcome, or one for each pair of classes. `joined` holds the cells as written."""
    outcomes = _read_outcomes(joined, named, reading, patients)
    if reading.outcome and reading.outcome != reading.read_as:  # a kind that is read as another is
        return [replace(outcome, kind=reading.outcome) for outcome in outcomes]
    return outcomes


def _read_outcomes(
    joined: Joined, named: Named, reading: Reading, patients: Ints
) -> list[OutcomeColumns]:
    target, event = named.variables[Code.OUTCOME], named.variables.get(Code.EVENT)
    texts = as_labels(target.texts)
    if not (texts != "").any():
        raise InputError(f"The outcome {target.name!r} has no values.")
    names = [name for aligned in joined.all_tables for name in aligned.table.names]
    kind = _kind(target, texts, event, reading, names)
    if kind in ("classes", "multiclass"):
        return class_outcomes(target, texts, reading)
    if reading.classes or (reading.positive is not None and event is None):
        raise InputError(f"--classes and --positive do not fit the {kind} outcome {target.name!r}.")
    if event is None:
        y = target.numbers()
        rows = np.flatnonzero(~np.isnan(y))
        return [OutcomeColumns("continuous", target.name, rows, y[rows])]
    survival = times_and_events(joined, named, reading)
    times, events, encoding, findings = with_intervals_joined(
        survival, joined, target.name, patients
    )
    rows = np.flatnonzero(~np.isnan(times))
    return [
        OutcomeColumns(
            "survival", target.name, rows, times[rows], (), events[rows], encoding, findings
        )
    ]


def check_enough(
    outcome: OutcomeColumns, patients: Ints, grouped_by: Sequence[str], more: bool
) -> None:
    """Refuse an outcome that too few patients have. `more` says that there are further classes."""
    y, name = outcome.y, outcome.name
    if outcome.event is not None:
        events = len(set(patients[outcome.event].tolist()))
        if not events:
            raise InputError(
                f"{outcome.event_name!r} marks no events, so there is nothing to predict. If one "
                "of its values is the event, name it with --positive."
            )
        if events < MIN_EVENTS:
            raise InputError(
                f"Too few events: {outcome.event_name!r} marks {counted(events, 'patient')}, "
                f"and a survival study needs at least {MIN_EVENTS}."
            )
    if not outcome.classes:
        if (count := len(set(patients.tolist()))) < MIN_MEASURED:
            raise InputError(
                f"{name!r} is known for {counted(count, 'patient')}; a study needs {MIN_MEASURED}."
            )
        if y.min() == y.max():
            raise InputError(f"The outcome {name!r} is {y[0]:g} in every row.")
    sizes = {
        label: len(set(patients[y == at].tolist())) for at, label in enumerate(outcome.classes)
    }
    if not (small := [label for label, size in sizes.items() if size < MIN_PATIENTS]):
        return
    rows = int((y == outcome.classes.index(small[0])).sum())
    hint = f" So small too: {some(map(repr, small[1:]))}." if small[1:] else ""
    if rows >= MIN_PATIENTS:
        by = some(map(repr, grouped_by)) or "being exact copies"
        hint += f" Its {rows} rows are grouped by {by}; --id names another patient column."
    elif more:
        hint += " Correct the label, or choose the classes to compare with --classes."
    raise InputError(
        f"The class {small[0]!r} of {name!r} has {counted(sizes[small[0]], 'patient')}; "
        f"a study needs at least {MIN_PATIENTS} in each.{hint}"
    )


def _kind(
    target: Variable, texts: Texts, event: Variable | None, reading: Reading, names: Sequence[str]
) -> OutcomeForm:
    if event is not None:
        if reading.read_as not in (None, "survival"):
            raise InputError(
                f"--event is for survival, and does not fit --outcome {reading.outcome}."
            )
        return "survival"
    if reading.read_as == "survival" or reading.follow_up:
        raise InputError("A survival study needs --event, the column that marks the events.")
    if reading.outcome or reading.classes:
        return reading.read_as or "classes"
    aligned, column = target.places[0]
    numbers = aligned.numbers(column)
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < MOSTLY_NUMBERS * (aligned.text(column) != "").sum():
        return "classes"
    distinct = np.unique(numbers)
    if (kind := kind_of_numbers(distinct, len(numbers))) == "classes":
        return "classes"
    is_time = follow_up.names_time(target.name) or follow_up.is_bare_time(target.name)
    is_time |= follow_up.names_status(target.name)  # OS, say, with many values
    events = [name for name in names if follow_up.names_status(name)] if is_time else []
    if events := [name for name in events if name != target.name]:
        raise InputError(
            f"{target.name!r} looks like a follow-up time. For a survival study, add --event "
            f"{events[0]!r}. If no time is censored, add --outcome continuous."
        )
    if kind is None or reading.positive is not None:
        raise InputError(
            f"The outcome {target.name!r} has {len(distinct)} different numbers, which could be a "
            "score or classes. Add --outcome continuous or --outcome multiclass, or pick two "
            "with --classes."
        )
    return "continuous"
