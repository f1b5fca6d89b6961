"""Start/stop rows, which cut one patient's follow-up into several intervals."""

from collections.abc import Iterator

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.data.combine.join import Joined
from raysel.data.findings import Code, found
from raysel.data.outcome.times import EventTimes
from raysel.data.sampling import spread
from raysel.data.words import follow_up
from raysel.data.words.vocabulary import name_words
from raysel.errors import InputError

SAMPLE_ROWS = 200
FEWEST_LINKS = 4  # rows that start where another stopped
MOSTLY = 0.8
ONE_ROW_EACH = "Give one row for each patient, with the time from the start of their follow-up."


def with_intervals_joined(
    survival: EventTimes, joined: Joined, target: str, patients: Ints
) -> EventTimes:
    """A patient's first row gets the time to the first event, and the later rows none.

    A later row's values were measured during follow-up, so no prediction at its start has them.
    """
    stops, events = survival.times, survival.events
    rows = np.flatnonzero(~np.isnan(stops))
    rows = rows[np.lexsort((stops[rows], patients[rows]))]
    is_first = np.diff(patients[rows], prepend=-1) != 0
    for name, starts in _earlier_times(joined, stops, rows):
        refusal = f"{name!r} and {target!r} are start/stop rows"
        is_chain = _continue_each_other(starts[rows], stops[rows], ~is_first)
        if not is_chain and _continue_each_other(starts, stops, starts > np.nanmin(starts)):
            raise InputError(f"{refusal}. Name the patients' column with --id. Or: {ONE_ROW_EACH}")
        if not (is_chain or _are_so_named(name, target)):
            continue
        if (starts[rows][is_first] > 0).any() or (starts[rows][~is_first] == 0).any():
            raise InputError(
                f"{refusal} in which patients enter late or start again, which raysel cannot "
                f"model. {ONE_ROW_EACH}"
            )
        times, ended = np.full(len(stops), np.nan), np.zeros(len(stops), dtype=bool)
        for intervals in np.split(rows, np.flatnonzero(is_first)[1:]):
            last = intervals[events[intervals].argmax() if events[intervals].any() else -1]
            times[intervals[0]], ended[intervals[0]] = stops[last], events[last]
        finding = found(Code.INTERVALS_JOINED, name, count=len(rows), patients=int(is_first.sum()))
        return EventTimes(times, ended, survival.encoding, (*survival.findings, finding))
    return survival


def _earlier_times(joined: Joined, stops: Floats, rows: Ints) -> Iterator[tuple[str, Floats]]:
    """The columns that lie between 0 and the time in every row, and are not always 0."""
    sample = rows[spread(len(rows), SAMPLE_ROWS)]
    for aligned in joined.all_tables if len(rows) else ():
        table = aligned.table
        suspects = np.flatnonzero((table.profile.lowest >= 0) & (table.profile.highest > 0))
        block = table.block(aligned.rows[sample], suspects)
        are_before = (block <= stops[sample, None]).all(axis=0)
        are_before &= (block < stops[sample, None]).mean(axis=0) >= MOSTLY
        for column in suspects[are_before].tolist():
            starts = aligned.numbers(column)
            if (starts[rows] <= stops[rows]).all():
                yield table.names[column], starts


def _continue_each_other(starts: Floats, stops: Floats, is_later: Flags) -> bool:
    """Whether the later rows mostly start where the row before them stopped."""
    later = np.flatnonzero(is_later[1:]) + 1
    is_link = starts[later] == stops[later - 1]
    return bool(is_link.sum() >= FEWEST_LINKS and is_link.mean() >= MOSTLY)


def _are_so_named(start: str, stop: str) -> bool:
    """Such as age_at_entry and age_at_exit, which differ in just that."""
    starts, stops = set(name_words(start).split()), set(name_words(stop).split())
    is_start = all(word in follow_up.START or word in follow_up.TIME for word in starts - stops)
    return is_start and follow_up.START.among(starts) and follow_up.STOP.among(stops)
