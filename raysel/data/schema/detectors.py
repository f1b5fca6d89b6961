"""Signs that a column is no feature. Each detector reports what it sees, and decides nothing."""

import re

import numpy as np

from raysel.data import numbering
from raysel.data.findings import Code
from raysel.data.io.cells import AMBIGUOUS, BRACKETED, PERCENTAGE, are_dates
from raysel.data.patients.groups import numbered
from raysel.data.profile import are_few
from raysel.data.sampling import distinct_counts
from raysel.data.schema.view import Findings, View
from raysel.data.values.spellings import GRADE, have_one_ending, hold_quantities
from raysel.data.words import ids
from raysel.data.words.vocabulary import vendor_columns

DATE_NAME = re.compile(r"(?:(?<![A-Za-z])(?i:date|dob|datetime|timestamp)|Date)(?![a-z])")
LEADING_COLUMNS = 3  # where a count of the rows stands
LONGEST_LEVEL = 60  # letters
NUMBERS_A_WORD = 3  # so many different numbers beside each word are measurements
FEWEST_WITH_REPEATS = 10  # patients
SAMPLE_ROWS = 24


def by_format(view: View) -> Findings:
    table = view.table
    yield from (view.found(Code.TOOL_FIELD, at, what=what) for at, what in vendor_columns(table))
    yield from (view.found(code, column) for column, code in table.metadata.items())
    yield from (view.found(Code.INDEX, column) for column in table.index_columns)


def by_name(view: View) -> Findings:
    table, whole = view.table, view.table.profile.whole
    yield from (view.found(Code.ID, column) for column in view.source.kinds)
    for column, name in enumerate(table.names):
        is_leading_count = column < LEADING_COLUMNS and whole[column] and ids.is_index_name(name)
        if is_leading_count or ids.UNNAMED.fullmatch(name):
            is_numbered = whole[column] and np.isfinite(table.numbers[:, column]).all()
            yield view.found(Code.ROW_NUMBER if is_numbered else Code.NO_NAME, column)
    for column in table.profile.coded:
        name = table.names[column]
        if whole[column] and column not in view.source.kinds and DATE_NAME.search(name):
            yield view.found(Code.DATE, column)
        if ids.names_site(name):
            count = len(set(view.texts(column)) - {""})
            if 2 <= count <= max(2, view.patient_count / 2):
                yield view.found(Code.NAMES_SITE, column)


def empty(view: View) -> Findings:
    return view.each(Code.EMPTY, view.filled.sum(axis=0) == 0)


def by_gaps(view: View) -> Findings:
    counts, outcome = view.filled.sum(axis=0), view.outcome
    yield from view.each(Code.MOSTLY_EMPTY, counts < len(view.rows) / 2)
    classes = None if outcome is None else outcome.y if outcome.classes else outcome.event
    if classes is not None and len(codes := np.unique(classes)) > 1:
        gappy = np.flatnonzero(counts < len(view.rows))
        filled = view.filled[:, gappy]
        in_classes = np.sum([filled[classes == code].any(axis=0) for code in codes], axis=0)
        yield from (view.found(Code.ONE_CLASS_ONLY, at) for at in gappy[in_classes == 1].tolist())


def row_numbers(view: View) -> Findings:
    """Numbers that merely rise are a measurement by which the table was sorted.

    That is, unless their name says otherwise or the rows are in the order of their classes.
    """
    table, outcome = view.table, view.outcome
    is_sorted_by_class = False
    if outcome is not None and outcome.classes:
        changes = int(np.count_nonzero(np.diff(outcome.y[np.argsort(view.rows)])))
        is_sorted_by_class = changes < len(outcome.classes)
    for column in np.flatnonzero(table.profile.row_numbers).tolist():
        counts = numbering.counts_rows(table.numbers[:, column].astype(np.float64))
        if counts or is_sorted_by_class or ids.is_index_name(table.names[column]):
            yield view.found(Code.ROW_NUMBER, column)


def unfit_text(view: View) -> Findings:
    for column in view.worded:
        texts, levels = view.texts(column), view.levels(column)
        if column not in view.source.kinds and are_dates(texts):
            yield view.found(Code.DATE, column)
        elif holds_spoiled_numbers(view, column):
            yield view.found(Code.SPOILED_NUMBERS, column)
        elif len(levels) <= 1:
            yield view.found(Code.CONSTANT_TEXT, column)
        elif not are_few(len(levels), len(texts)) or max(map(len, levels)) > LONGEST_LEVEL:
            yield view.found(Code.FREE_TEXT, column)
        elif np.array_equal(numbered(texts), view.patients):
            yield view.found(Code.ID, column)


def holds_spoiled_numbers(view: View, column: int) -> bool:
    """Whether a column with words is one of measurements, and no category or prose."""
    words = view.texts(column)[view.table.words[column][view.rows]]
    numbers = view.numbers(column)
    numbers = numbers[~np.isnan(numbers)]
    forms = (AMBIGUOUS, PERCENTAGE, BRACKETED)
    is_numeric = len(numbers) >= len(words) or len(set(numbers)) > NUMBERS_A_WORD * len(set(words))
    is_numeric |= all(any(form.fullmatch(word) for form in forms) for word in words)
    if are_few(len(view.levels(column)), len(view.rows)):
        return is_numeric and not all(map(GRADE.fullmatch, words))
    return is_numeric or hold_quantities(words) or have_one_ending(words)


def row_names(view: View) -> Findings:
    """A code, like a visit or a node's site, that only tells each patient's rows apart."""
    patients = view.patients
    sizes = np.bincount(patients)
    if (sizes > 1).sum() < FEWEST_WITH_REPEATS:
        return
    largest = view.sample(np.flatnonzero(patients == sizes.argmax()))
    others = view.sample(np.arange(min(len(patients), SAMPLE_ROWS)))
    suspects = view.table.profile.whole & (distinct_counts(largest) == sizes.max())
    suspects &= distinct_counts(np.vstack([largest, others])) == sizes.max()
    suspects[view.worded] = True
    for column in np.flatnonzero(suspects).tolist():
        values = view.values(column)
        levels, codes = np.unique(values, return_inverse=True)
        never_twice = len(set(patients * len(levels) + codes)) == len(values)
        if len(levels) == sizes.max() and never_twice and not np.isnan(values).any():
            yield view.found(Code.NAMES_ROW, column)
