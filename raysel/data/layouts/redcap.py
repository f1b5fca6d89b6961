"""REDCap exports, which spread a record over a row for each event or repeated form."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch

import numpy as np

from raysel.arrays import Flags
from raysel.data.combine.keys import rows_by_key
from raysel.data.findings import Code, found
from raysel.data.io.table import Table
from raysel.data.reading import Reading
from raysel.data.words.vocabulary import vendor_columns

MARKS = ("redcap_event_name", "redcap_repeat_instrument")
LABELLED_MARKS = ("Event Name", "Repeat Instrument")  # the second column, if exported with labels
FORM_COLUMNS = (MARKS[1], LABELLED_MARKS[1])
MAIN_FORM = 0.8  # of all fields


def with_events_combined(
    table: Table, reading: Reading, needed: Sequence[str] = (), keep_rows: bool = False
) -> Table:
    """What a record says once holds for all its rows. Only rows that say more than that stay."""
    is_labelled = len(table.names) > 1 and table.names[1] in LABELLED_MARKS
    if not (is_labelled or any(mark in table.positions for mark in MARKS)):
        return table
    records = [np.array(rows) for rows in rows_by_key(table.text(0)).values()]
    filled = table.filled(np.arange(len(table)))
    bookkeeping = dict(vendor_columns(table))
    taken_from = np.repeat(np.arange(len(table))[:, None], len(table.names), axis=1)
    repeated = []
    for column in range(1, len(table.names)):
        texts = table.text(column)
        given = [rows[filled[rows, column]] for rows in records]
        if all(len(set(texts[rows])) <= 1 for rows in given):
            for rows, filled_rows in zip(records, given, strict=True):
                taken_from[rows, column] = filled_rows[0] if len(filled_rows) else rows
        elif column not in bookkeeping:
            repeated.append(column)

    wanted = [reading.target, reading.event, *reading.feature, *needed]
    fields = len(table.names) - len(bookkeeping) - 1
    left_out = _side_forms(table, filled, repeated, [name for name in wanted if name], fields)
    says_more = filled[:, sorted(set(repeated) - left_out)].any(axis=1)
    kept = np.asarray(says_more | keep_rows)
    for rows in records:
        kept[rows[0]] |= not kept[rows].any()
    metadata = dict(table.metadata) | dict.fromkeys(left_out, Code.REPEATING_FORM)
    table = replace(table.take(taken_from[kept]), metadata=metadata)
    table = table.noting(found(Code.EVENTS_KEPT if says_more.any() else Code.EVENTS_COMBINED))
    return table.noting(found(Code.FORMS_LEFT_OUT)) if left_out else table


def _side_forms(
    table: Table, filled: Flags, repeated: list[int], wanted: list[str], fields: int
) -> set[int]:
    """The fields of repeating forms, such as medication, that the study is not about.

    It is about a form that holds a `wanted` column, or nearly all the `fields`.
    """
    form_column = next((table.positions[n] for n in FORM_COLUMNS if n in table.positions), None)
    if form_column is None:
        return set()
    forms, left_out = table.text(form_column), set()
    for form in table.profile[form_column].values:
        columns = [column for column in repeated if filled[forms == form, column].any()]
        names = [table.names[column].lower() for column in columns]
        is_wanted = any(
            name == pattern.lower() or fnmatch(name, pattern.lower())
            for name in names
            for pattern in wanted
        )
        if not is_wanted and len(columns) < MAIN_FORM * fields:
            left_out |= set(columns)
    return left_out
