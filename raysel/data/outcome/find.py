"""The kind of outcome, and the problems that it poses."""

from collections import Counter
from collections.abc import Callable, Sequence, Set
from itertools import combinations

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.data.dataset import OutcomeKind
from raysel.data.io.cells import Texts, are_dates, as_labels, label_number
from raysel.data.reading import Reading
from raysel.data.schema.named import Variable
from raysel.data.schema.schema import OutcomeColumns
from raysel.data.wording import counted, some
from raysel.data.words import follow_up, labels
from raysel.errors import InputError

MIN_PATIENTS = 4  # of each class
MIN_EVENTS = MIN_MEASURED = 8  # patients with an event, or with a continuous outcome
MAX_CLASSES = 10  # unless the user says that they are classes
MAX_NAMED_CLASSES = 50


def find_outcomes(
    target: Variable, event: Variable | None, reading: Reading, other_columns: Sequence[str]
) -> list[OutcomeColumns]:
    """One outcome, or one for each pair of classes."""
    texts = as_labels(target.texts)
    if not (texts != "").any():
        raise InputError(f"The outcome {target.name!r} has no values.")
    kind = _kind(target, texts, event, reading, other_columns)
    if kind in ("classes", "multiclass"):
        return _of_classes(texts, target.name, reading)
    if reading.classes or (reading.positive is not None and event is None):
        raise InputError(f"--classes and --positive do not fit the {kind} outcome {target.name!r}.")
    if event is None:
        y = target.numbers()
        rows = np.flatnonzero(~np.isnan(y))
        return [OutcomeColumns("continuous", target.name, rows, y[rows])]
    times, events, coding = times_and_events(
        target, event, lambda values: labels.event_coding(values, event.name, reading.positive)
    )
    rows = np.flatnonzero(~np.isnan(times))
    checks = []
    if coding == {"1": False, "2": True} and reading.positive is None:
        checks.append(
            f"In {event.name}, 2 was taken as the event and 1 as censored. If it is the other way "
            "round, add --positive 1."
        )
    return [
        OutcomeColumns(
            "survival",
            target.name,
            rows,
            times[rows],
            event=events[rows],
            event_name=event.name,
            event_coding=coding,
            checks=tuple(checks),
        )
    ]


def times_and_events(
    target: Variable, event: Variable, coding_of: Callable[[Set[str]], dict[str, bool]]
) -> tuple[Floats, Flags, dict[str, bool]]:
    """A time is NaN where it or its event is missing. `coding_of` says which values are events."""
    if set(target.places) & set(event.places):
        raise InputError(f"--target and --event both name {target.name!r}. --target is the time.")
    if are_dates(target.texts):
        raise InputError(f"{target.name!r} holds dates. Give the time from baseline, as a number.")
    marks = as_labels(event.texts)
    values = set(marks) - {""}
    if len(values) > MAX_CLASSES:
        raise InputError(
            f"{event.name!r} has {len(values)} different values, so it marks no events. "
            "--target is the time, and --event says whether it ended in the event."
        )
    times = target.numbers()
    if negative := int((times < 0).sum()):
        raise InputError(
            f"{target.name!r} is negative in {counted(negative, 'row')}, as low as "
            f"{np.nanmin(times):g}. A time to an event cannot be: correct these, or name a "
            "code for a missing time with --missing."
        )
    coding = coding_of(values)
    events = np.array([coding.get(mark, False) for mark in marks], dtype=bool)
    return np.where(marks == "", np.nan, times), events, coding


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
    sizes = {own: len(set(patients[y == at].tolist())) for at, own in enumerate(outcome.classes)}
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
) -> OutcomeKind:
    if event is not None:
        if reading.outcome not in (None, "survival"):
            raise InputError(
                f"--event is for survival, and does not fit --outcome {reading.outcome}."
            )
        return "survival"
    if reading.outcome == "survival":
        raise InputError("A survival study needs --event, the column that marks the events.")
    if reading.outcome or reading.classes:
        return reading.outcome or "classes"
    counts = Counter(texts[texts != ""])
    is_scattered = len(counts) > min(MAX_CLASSES, max(3, counts.total() / 3))
    if not is_scattered or target.share_of_numbers() < 0.8:
        return "classes"
    is_time = follow_up.names_time(target.name) or follow_up.is_bare_time(target.name)
    is_time |= follow_up.names_status(target.name)  # OS, say, with many values
    events = [name for name in names if follow_up.names_status(name)] if is_time else []
    if events := [name for name in events if name != target.name]:
        raise InputError(
            f"{target.name!r} looks like a follow-up time. For a survival study, add --event "
            f"{events[0]!r}. If no time is censored, add --outcome continuous."
        )
    numbers = np.array([label_number(label) or 0 for label in counts])
    could_be_codes = (numbers % 1 == 0).all() and numbers.min() >= 0 and numbers.max() <= 20
    if could_be_codes or reading.positive is not None:
        raise InputError(
            f"The outcome {target.name!r} has {len(counts)} different numbers, which could be a "
            "score or classes. Add --outcome continuous or --outcome multiclass, or pick two "
            "with --classes."
        )
    return "continuous"


def _of_classes(texts: Texts, name: str, reading: Reading) -> list[OutcomeColumns]:
    found = set(texts) - {""}
    if len(found) < 2:
        raise InputError(
            f"The outcome {name!r} has only one class, {found.pop()!r}. A study needs two classes."
        )
    if reading.classes:
        order = [labels.find_class(own, found, name) for own in reversed(reading.classes)]
        if len(set(order)) < max(2, len(order)):
            raise InputError("--classes takes two or more different classes, such as AD,HC.")
    elif len(found) > (MAX_NAMED_CLASSES if reading.outcome else MAX_CLASSES):
        remedy = "pick some with --classes" if reading.outcome else "add --outcome multiclass"
        raise InputError(
            f"The outcome {name!r} has {len(found):,} different values. Name a column of classes "
            f"or of numbers, or {remedy}."
        )
    else:
        order = labels.in_order(found)
    positive = (
        None if reading.positive is None else labels.find_class(reading.positive, order, name)
    )
    order.sort(key=lambda label: label == positive)

    def outcome(classes: tuple[str, ...]) -> OutcomeColumns:
        codes = np.array([classes.index(text) if text in classes else -1 for text in texts])
        rows = np.flatnonzero(codes >= 0)
        if len(classes) > 2:
            return OutcomeColumns("multiclass", name, rows, codes[rows], classes)
        checks = []
        if not (reading.classes or positive in classes or labels.is_plain(*classes)):
            checks.append(
                f"The positive class is a guess: {classes[1]}, against {classes[0]}. If it is the "
                f"other one, add --positive {classes[0]!r}."
            )
        return OutcomeColumns("classes", name, rows, codes[rows], classes, checks=tuple(checks))

    if reading.outcome == "multiclass":
        return [outcome(tuple(order))]
    return [outcome(pair) for pair in combinations(order, 2)]
