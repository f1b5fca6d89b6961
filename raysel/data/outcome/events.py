"""Which rows ended in the event. A wrong guess here would invert the study, so doubt stops it."""

from collections.abc import Iterator, Mapping

import numpy as np

from raysel.arrays import Flags, Floats
from raysel.data.encoding import Encoding
from raysel.data.findings import Code, Finding, found
from raysel.data.io.cells import as_labels, folded, same_label
from raysel.data.kinds import MAX_CLASSES
from raysel.data.sampling import rank_shift
from raysel.data.schema.named import Variable
from raysel.data.wording import some
from raysel.data.words import follow_up, labels
from raysel.errors import InputError

FEWEST_AT_THE_END, SHARE_AT_THE_END = 5, 0.1  # rows with the last time, where follow-up closed
NEARLY_ALL = 0.9
LATER_SHARE, LATER_Z = 0.7, 3.0  # of the pairs of an event and a censored row; standard errors


def event_coding(
    event: Variable, positive: str | None, trained: Encoding | None = None
) -> dict[str, bool]:
    """Whether each value of the column is an event."""
    values = set(as_labels(event.texts)) - {""}
    if len(values) > MAX_CLASSES:
        raise InputError(
            f"{event.name!r} has {len(values)} different values, so it marks no events. "
            "--target is the time, and --event says whether it ended in the event."
        )
    if positive is not None:
        is_one_value = any(same_label(positive, value) for value in values)
        named = [positive] if is_one_value else map(str.strip, positive.split(","))
        events = {labels.find_class(event.label_of(name), values, event.name) for name in named}
        return {value: value in events for value in sorted(values)}
    if trained is not None:
        return _as_in_training(event, values, trained)
    return labels.event_coding(values, event.name, event.value_labels)


def check_not_inverted(
    event: Variable, coding: Mapping[str, bool], times: Floats, events: Flags
) -> None:
    """Follow-up closes on the censored, and they are seldom the ones who leave first."""
    known = ~np.isnan(times)
    times, events = times[known], events[known]
    if labels.name_an_event(coding) or events.all() or not events.any():
        return
    last = times == times.max()
    is_closed = last.sum() >= max(FEWEST_AT_THE_END, SHARE_AT_THE_END * len(times))
    shift = rank_shift(times, events)
    are_later = shift.share >= LATER_SHARE and shift.z >= LATER_Z
    if is_closed and events[last].mean() >= NEARLY_ALL:
        sign = "end together at the last time"
    elif are_later and not labels.names_an_event(event.name):
        sign = "have much longer times than the others"
    else:
        return
    marks = ",".join(mark for mark in coding if coding[mark])
    others = ",".join(mark for mark in coding if not coding[mark])
    raise InputError(
        f"The rows in which {event.name!r} is {marks} {sign}, as censored rows do. If {others} is "
        f"the event, add --positive {others!r}. If {marks} is, add --positive {marks!r}."
    )


def guessed_event(event: Variable, coding: Mapping[str, bool]) -> Iterator[Finding]:
    """Unless the labels or the column's name say which of two values is the event."""
    is_named = labels.names_an_event(event.name) or follow_up.names_status(event.name)
    are_flags = all(map(labels.is_code, coding)) and coding != labels.R_STATUS
    is_plain = labels.name_an_event(coding) or (is_named and are_flags)
    if not is_plain and sorted(coding.values()) == [False, True]:
        other, mark = sorted(coding, key=coding.__getitem__)
        yield found(Code.GUESSED_EVENT, event.name, event=mark, other=other)


def _as_in_training(event: Variable, values: set[str], trained: Encoding) -> dict[str, bool]:
    """Training's coding holds for its own column, and for words. Other codes must be plain."""
    known, trained_column = trained.event_coding, trained.event_column or event.name
    is_same_column = folded(event.name) == folded(trained_column)
    if values <= known.keys() and (is_same_column or not any(map(labels.is_code, values))):
        return dict(known)
    coding = labels.event_coding(values, event.name, event.value_labels)
    marks = [mark for mark in known if known[mark]]
    was_reversed = any(labels.is_code(mark) and not labels.means_yes(mark) for mark in marks)
    if "2" in values or (is_same_column and was_reversed and all(map(labels.is_code, values))):
        raise InputError(
            f"In training, an event was {' or '.join(marks)} in {trained_column!r}. Here "
            f"{event.name!r} holds {some(map(repr, sorted(values)))}. Name the event's value with "
            "--positive."
        )
    return coding
