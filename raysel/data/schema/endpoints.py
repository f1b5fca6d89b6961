"""Other endpoints: their times, and with each time its status, whatever that is called."""

from collections.abc import Iterator

import numpy as np

from raysel.arrays import Flags, Floats
from raysel.data.findings import Code
from raysel.data.sampling import distinct_counts, rank_shift, spread
from raysel.data.schema import leaks
from raysel.data.schema.view import Findings, View
from raysel.data.words import follow_up, labels

SAMPLE_ROWS = 48
FEWEST_TIMES = 7  # different values, for a column to be a time and no status
MOST_STATES = 3  # none, the event, and perhaps a competing one
FEWEST_ROWS = 8  # to show a pattern
OFTEN, NEARLY_ALL, HARDLY_ANY = 0.1, 0.95, 0.1  # shares of rows
ROUNDING = 0.02  # of a time that was turned into another unit
PLAIN_SHIFT = 3.0  # standard errors


def follow_up_columns(view: View) -> Findings:
    if (outcome := view.outcome) is None:
        return
    names = view.table.names
    outcome_names = [name for name in (outcome.name, outcome.event_name) if name]
    is_event = outcome.event is not None or labels.name_an_event(outcome.classes)
    late = set(follow_up.follow_up_columns(names, outcome_names, is_event))
    if outcome.classes:  # an outcome that was cut from a time
        late |= {
            at for at in leaks.perfect_measurements(view) if follow_up.has_time_word(names[at])
        }
    if outcome.event is not None:
        late |= set(_times_like_the_outcome(view, outcome.y))
    late -= set(view.outcome_columns)
    if is_event or late:
        late |= set(_statuses(view, late, is_event))
    yield from (view.found(Code.FOLLOW_UP, column) for column in sorted(late))


def holds_times(view: View, column: int) -> bool:
    numbers = view.numbers(column)
    return len(set(numbers[numbers >= 0])) >= FEWEST_TIMES


def _times_like_the_outcome(view: View, times: Floats) -> Iterator[int]:
    """A time to progression equals the time to death wherever nothing came first."""
    rows = spread(len(times), SAMPLE_ROWS)
    suspects = (view.sample(rows) == times[rows, None]).mean(axis=0) >= OFTEN
    for column in np.flatnonzero(suspects).tolist():
        other = view.numbers(column)
        is_one_sided = min((other < times).mean(), (other > times).mean()) <= 1 - NEARLY_ALL
        if is_one_sided and len(set(times[other == times])) >= FEWEST_ROWS:
            yield column
    # In another unit, only a name says which columns to try.
    for column, name in enumerate(view.table.names):
        if follow_up.unit_of(name) and (ratios := _ratios(view.numbers(column), times)) is not None:
            alike = times[np.abs(ratios - 1) <= ROUNDING]
            are_many = len(set(alike)) >= max(FEWEST_ROWS, OFTEN * len(set(times)))
            if are_many and alike.max() > 2 * alike.min() and not (ratios > 1 + OFTEN).any():
                yield column


def _ratios(other: Floats, times: Floats) -> Floats | None:
    """Another time over the outcome's, in the unit that makes the latest of them equal."""
    is_usable = (other > 0) & (times > 0)
    if is_usable.sum() < FEWEST_ROWS:
        return None
    ratios = np.where(is_usable, other / np.where(is_usable, times, 1), np.nan)
    return np.asarray(ratios / np.nanquantile(ratios, 1 - OFTEN))


def _statuses(view: View, late: set[int], is_event: bool) -> Iterator[int]:
    names = view.table.names
    times = [column for column in sorted(late) if holds_times(view, column)]
    # Such as time_to_metastasis, which is an endpoint only if it has a status.
    unsure = [at for at, name in enumerate(names) if at not in late and follow_up.is_time_to(name)]
    sample = view.sample(spread(len(view.rows), SAMPLE_ROWS))
    coarse = np.flatnonzero(distinct_counts(sample) <= MOST_STATES).tolist()
    if not (times or unsure):
        coarse = [at for at in coarse if follow_up.names_status(names[at])]
    states = {at: view.values(at) for at in coarse}
    states = {at: marks for at, marks in states.items() if 1 < _count(marks) <= MOST_STATES}
    if is_event:
        yield from (at for at in states if follow_up.names_endpoint(names[at]))
    for time in unsure if is_event else ():
        values = view.numbers(time)
        for at in (at for at in states if follow_up.are_a_pair(names[time], names[at])):
            has_its_gaps = _tells_apart(states[at], ~np.isnan(values), np.isnan(values))
            if has_its_gaps or _goes_with(view, states[at], values):
                yield from (time, at)
    for time in times:
        values = view.numbers(time)
        ends = _ends_before_the_outcome(view, values)
        paired = [
            column
            for column, marks in states.items()
            if follow_up.are_a_pair(names[time], names[column])
            or _tells_apart(marks, ~np.isnan(values), np.isnan(values))
            or (ends is not None and _tells_apart(marks, *ends))
        ]
        neighbours = [at for at in _beside(view, time) if at in states]
        has_status = paired or {*late, *view.outcome_columns}.intersection(neighbours)
        yield from paired
        if not has_status:
            yield from (at for at in neighbours if _goes_with(view, states[at], values))


def _count(marks: Floats) -> int:
    return len(np.unique(marks[~np.isnan(marks)]))


def _ends_before_the_outcome(view: View, other: Floats) -> tuple[Flags, Flags] | None:
    """The rows where another time, in any unit, ends first; and the censored ones where not."""
    outcome = view.outcome
    if outcome is None or outcome.event is None:
        return None
    if (ratios := _ratios(other, outcome.y)) is None:
        return None
    return ratios < 1 - 5 * ROUNDING, (np.abs(ratios - 1) <= ROUNDING) & ~outcome.event


def _tells_apart(marks: Floats, rows: Flags, others: Flags) -> bool:
    """Whether a mark that nearly all the `others` have is one that hardly any of the rows have."""
    inside, outside = marks[rows & ~np.isnan(marks)], marks[others & ~np.isnan(marks)]
    if min(len(inside), len(outside)) < FEWEST_ROWS:
        return False
    usual = np.median(outside)
    return bool((outside != usual).mean() <= HARDLY_ANY and (inside != usual).mean() >= NEARLY_ALL)


def _beside(view: View, time: int) -> list[int]:
    """Where a time's status would stand: on the side on which the outcome's does."""
    if len(view.outcome_columns) == 2:
        side = view.outcome_columns[1] - view.outcome_columns[0]
        if abs(side) == 1:
            return [time + side]
    return [time - 1, time + 1]


def _goes_with(view: View, marks: Floats, times: Floats) -> bool:
    """Whether a state plainly goes with this time, or with the outcome's event."""
    known = ~np.isnan(marks)
    is_marked = marks != np.median(marks[known])
    event = view.outcome.event if view.outcome else None
    series = [times] if event is None else [times, event.astype(np.float64)]
    shifts = (rank_shift(values[known], is_marked[known]) for values in series)
    return any(abs(shift.z) >= PLAIN_SHIFT for shift in shifts)
