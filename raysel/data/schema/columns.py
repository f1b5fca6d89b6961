"""Why a column is no feature. `RULES` are tried in order, and the first reason stands."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

import numpy as np

from raysel.arrays import Flags
from raysel.data.io.cells import are_dates
from raysel.data.io.table import UNNAMED
from raysel.data.patients import ids
from raysel.data.patients.groups import distinct_counts, numbered
from raysel.data.schema import leaks
from raysel.data.schema.schema import Column, Role
from raysel.data.schema.view import View
from raysel.data.words import follow_up, labels
from raysel.data.words.vocabulary import vendor_columns
from raysel.errors import InputError

Reasons = Iterator[tuple[int, str]]

SITE = "names a centre or scanner"
DATE_NAME = re.compile(r"(?:(?<![A-Za-z])(?i:date|dob|datetime|timestamp)|Date)(?![a-z])")
LONGEST_LEVEL = 60


def judge_columns(view: View, taken: Mapping[int, Column], forced: Collection[int]) -> list[Column]:
    """Every column of a table. Those `taken` have their role, and the `forced` are features."""
    columns = dict(taken)
    names = view.part.names
    candidates = np.ones(len(names), dtype=bool)
    candidates[[*taken, *forced]] = False
    for rule in RULES:
        for at, reason in rule(view, candidates.copy()):
            if candidates[at]:
                role = Role.ID if reason == "id" else Role.SET_ASIDE
                columns[at], candidates[at] = Column(names[at], view.part, at, role, reason), False
    for at in view.table.words.keys() - columns.keys():
        levels = usable_levels(view, at, "--feature") if at in forced else view.levels(at)
        columns[at] = Column(names[at], view.part, at, levels=levels)
    return [columns.get(at) or Column(name, view.part, at) for at, name in enumerate(names)]


def usable_levels(view: View, column: int, flag: str) -> tuple[str, ...]:
    """The values of a text column that the user asked for, unless they would name patients."""
    name = view.table.names[column]
    if view.has_words(column) and are_dates(view.texts(column)):
        raise InputError(f"{flag} cannot take {name!r}: it holds dates. Give it as a number.")
    levels = view.levels(column)
    if len(levels) > max(2, (view.patients.max() + 1) / 2):
        raise InputError(
            f"{flag} cannot take {name!r}: with {len(levels)} different words, it is an id or "
            "free text and no category."
        )
    return levels


def _by_layout(view: View, candidates: Flags) -> Reasons:
    yield from vendor_columns(view.table.names)
    yield from view.table.metadata.items()


def _sites(view: View, candidates: Flags) -> Reasons:
    table = view.table
    for column in _coded(view, candidates):
        if ids.names_site(table.names[column]):
            count = len(set(view.texts(column)) - {""})
            if 2 <= count <= max(2, (view.patients.max() + 1) / 2):
                yield column, SITE


def _by_name(view: View, candidates: Flags) -> Reasons:
    table = view.table
    yield from ((column, "id") for column in view.part.kinds)
    for column, name in enumerate(table.names):
        coded = table.whole[column]
        if UNNAMED.fullmatch(name) or (coded and column < 3 and ids.is_index_name(name)):
            is_numbered = coded and np.isfinite(table.numbers[:, column]).all()
            yield column, "row number" if is_numbered else "no name"
        elif coded and DATE_NAME.search(name):
            yield column, "date"
    yield from ((column, "index") for column in table.index_columns)


def _follow_up(view: View, candidates: Flags) -> Reasons:
    outcome, names = view.outcome, view.table.names
    if outcome is None:
        return
    outcome_names = [name for name in (outcome.name, outcome.event_name) if name]
    is_event = outcome.event is not None or labels.name_an_event(outcome.classes)
    for column in follow_up.follow_up_columns(names, outcome_names, is_event):
        yield column, leaks.FOLLOW_UP
    if outcome.classes:  # an outcome that was cut from a time
        for column in leaks.perfect_measurements(view, candidates):
            if follow_up.has_time_word(names[column]):
                yield column, leaks.FOLLOW_UP


def _by_gaps(view: View, candidates: Flags) -> Reasons:
    counts = view.filled.sum(axis=0)
    yield from _each(counts == 0, "empty")
    yield from _each(counts < len(view.rows) / 2, "mostly empty")
    outcome = view.outcome
    classes = None if outcome is None else outcome.y if outcome.classes else outcome.event
    if classes is not None and len(codes := np.unique(classes)) > 1:
        gappy = np.flatnonzero(counts < len(view.rows))
        filled = view.filled[:, gappy]
        in_classes = np.sum([filled[classes == code].any(axis=0) for code in codes], axis=0)
        yield from ((int(at), "filled in for one class only") for at in gappy[in_classes == 1])


def _row_numbers(view: View, candidates: Flags) -> Reasons:
    """Numbers that merely rise are a measurement by which the table was sorted.

    That is, unless their name says otherwise or the rows are in the order of their classes.
    """
    outcome = view.outcome
    is_sorted_by_class = False
    if outcome is not None and outcome.classes:
        changes = int(np.count_nonzero(np.diff(outcome.y[np.argsort(view.rows)])))
        is_sorted_by_class = changes < len(outcome.classes)
    for column in np.flatnonzero(candidates & view.part.row_numbers).tolist():
        counts = ids.counts_rows(view.table.numbers[:, column].astype(np.float64))
        if counts or is_sorted_by_class or ids.is_index_name(view.table.names[column]):
            yield column, "row number"


def _unfit_text(view: View, candidates: Flags) -> Reasons:
    for column in sorted(view.table.words):
        if not (candidates[column] and view.has_words(column)):
            continue
        texts = view.texts(column)
        if are_dates(texts):
            yield column, "date"
            continue
        levels = view.levels(column, f", or add --drop {view.part.names[column]!r}")
        if len(levels) == 1:
            yield column, "one value throughout"
        elif not view.is_few(len(levels)) or max(map(len, levels)) > LONGEST_LEVEL:
            yield column, "free text"
        elif np.array_equal(numbered(texts), view.patients):
            yield column, "id"


def _row_names(view: View, candidates: Flags) -> Reasons:
    """A code, like a visit or a node's site, that only tells each patient's rows apart."""
    patients = view.patients
    sizes = np.bincount(patients)
    if (sizes > 1).sum() < 10:
        return
    largest = view.sample(np.flatnonzero(patients == sizes.argmax()))
    others = view.sample(np.arange(min(len(patients), leaks.SAMPLE_ROWS)))
    suspects = view.table.whole & (distinct_counts(largest) == sizes.max())
    suspects &= distinct_counts(np.vstack([largest, others])) == sizes.max()
    suspects[list(view.table.words)] = True
    for column in np.flatnonzero(candidates & suspects).tolist():
        values = view.values(column)
        levels, codes = np.unique(values, return_inverse=True)
        never_twice = len(set(patients * len(levels) + codes)) == len(values)
        if len(levels) == sizes.max() and never_twice and not np.isnan(values).any():
            yield column, "names a row within its patient"


def _coded(view: View, candidates: Flags) -> Iterable[int]:
    coded = view.table.whole.copy()
    coded[list(view.table.words)] = True
    return map(int, np.flatnonzero(candidates & coded))


def _each(flags: Flags, reason: str) -> Reasons:
    return ((column, reason) for column in np.flatnonzero(flags).tolist())


RULES: tuple[Callable[[View, Flags], Reasons], ...] = (
    _by_layout,
    _sites,
    _by_name,
    _follow_up,
    _by_gaps,
    _row_numbers,
    _unfit_text,
    leaks.by_value,
    _row_names,
)
