"""REDCap exports, which spread a record over a row for each event or repeated form."""

from dataclasses import replace

import numpy as np

from raysel.data.combine.keys import rows_by_key
from raysel.data.io.table import Table
from raysel.data.words.vocabulary import vendor_columns

MARKS = ("redcap_event_name", "redcap_repeat_instrument")
LABELLED_MARKS = ("Event Name", "Repeat Instrument")  # the second column, if exported with labels


def with_events_combined(table: Table, keep_rows: bool = False) -> Table:
    """What a record says once holds for all its rows. Only rows that say more than that stay."""
    is_labelled = len(table.names) > 1 and table.names[1] in LABELLED_MARKS
    if not (is_labelled or any(mark in table.positions for mark in MARKS)):
        return table
    records = [np.array(rows) for rows in rows_by_key(table.text(0)).values()]
    filled = table.filled(np.arange(len(table)))
    bookkeeping = dict(vendor_columns(table.names))
    taken_from = np.repeat(np.arange(len(table))[:, None], len(table.names), axis=1)
    says_more = np.zeros(len(table), dtype=bool)
    for column in range(1, len(table.names)):
        texts = table.text(column)
        given = [rows[filled[rows, column]] for rows in records]
        if all(len(set(texts[rows])) <= 1 for rows in given):
            for rows, own in zip(records, given, strict=True):
                taken_from[rows, column] = own[0] if len(own) else rows
        elif column not in bookkeeping:
            says_more |= filled[:, column]
    kept = says_more | keep_rows
    for rows in records:
        kept[rows[0]] |= not kept[rows].any()
    note = "The REDCap events of each record are combined."
    if says_more.any():
        note = (
            "A REDCap record keeps a row for each event that repeats a measurement, and what it "
            "gives once fills them all. Export one event to study each record once."
        )
    return replace(table.take(taken_from[kept]), notes=[*table.notes, note])
