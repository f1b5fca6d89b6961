"""Each row's time and event, with no patient lost for having been censored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from raysel.arrays import Flags, Floats
from raysel.data.combine.join import Joined
from raysel.data.encoding import Coding, Encoding
from raysel.data.findings import Code, Finding, found
from raysel.data.io.cells import are_dates, as_labels
from raysel.data.outcome.events import check_not_inverted, event_coding, guessed_event
from raysel.data.reading import Reading
from raysel.data.schema.named import Named, Variable, find_variable
from raysel.data.values.cells import cell_findings, with_cells_read
from raysel.data.wording import counted, some
from raysel.data.words import follow_up
from raysel.data.words.vocabulary import name_words
from raysel.errors import InputError

FEWEST_LOST = 4  # rows
UNEVEN, MOSTLY = 0.2, 0.5  # by how much more one group lacks its time than the other
HARDLY_ANY, NEARLY_ALL = 0.05, 0.9


class EventTimes(NamedTuple):
    times: Floats  # of each joined row; NaN where it or its event is missing
    events: Flags
    encoding: Encoding
    findings: tuple[Finding, ...]


class Loss(NamedTuple):
    """The gaps in the times of either the events or the censored, whichever has more."""

    rows: Flags
    are_events: bool
    share: float
    excess: float  # over the share of the other group


def times_and_events(
    joined: Joined, named: Named, reading: Reading, trained: Encoding | None = None
) -> EventTimes:
    """`joined` holds the cells as they were written, since a code in a time needs the events."""
    target, event = named.variables[Code.OUTCOME], named.variables[Code.EVENT]
    if set(target.places) & set(event.places):
        raise InputError(f"--target and --event both name {target.name!r}. --target is the time.")
    coding = event_coding(event, reading.positive, trained)
    marks = as_labels(event.texts)
    events = np.array([coding.get(mark, False) for mark in marks], dtype=bool)
    reader = _TimeReader(reading, trained or Encoding(), events, marks != "", {}, [])
    times = reader.read(target)

    others = named.follow_up or _other_times(joined, target, times, reader)
    times = reader.completed(target, times, others)
    findings = [*reader.findings, *_uneven_loss(target, reader.loss(times))]
    if reading.positive is None and (trained is None or coding != trained.event_coding):
        check_not_inverted(event, coding, times, events)
        findings += guessed_event(event, coding)
    names = tuple(other.name for other in others)
    return EventTimes(
        times, events, Encoding(reader.codings, {}, event.name, coding, names), tuple(findings)
    )


@dataclass(frozen=True)
class _TimeReader:
    reading: Reading
    trained: Encoding
    events: Flags
    has_status: Flags
    codings: dict[str, Coding]
    findings: list[Finding]

    def read(self, variable: Variable) -> Floats:
        name, places = variable.name, []
        if are_dates(variable.texts):
            raise InputError(f"{name!r} holds dates. Give the time from baseline, as a number.")
        for aligned, column in variable.places:
            known = {column: self.trained.coding_of(name)}
            read = with_cells_read(aligned, [column], self.reading.missing, known, ~self.events)
            places.append((read, column))
        self.codings[name] = places[0][0].table.coding(places[0][1])
        self.findings.extend(cell_findings([(name, places[0])]))
        times = replace(variable, places=places).numbers()
        if negative := int((times < 0).sum()):
            raise InputError(
                f"{name!r} is negative in {counted(negative, 'row')}, as low as "
                f"{np.nanmin(times):g}. A time to an event cannot be: correct these, or name a "
                "code for a missing time with --missing."
            )
        return np.where(self.has_status, times, np.nan)

    def loss(self, times: Floats) -> Loss:
        groups = [self.has_status & ~self.events, self.events]
        shares = [float(np.isnan(times[rows]).mean()) if rows.any() else 0.0 for rows in groups]
        worse = int(np.argmax(shares))
        rows = groups[worse] & np.isnan(times)
        is_telling = rows.sum() >= FEWEST_LOST and groups[1 - worse].any()
        return Loss(rows, bool(worse), shares[worse], abs(shares[1] - shares[0]) * is_telling)

    def are_of_events_alone(self, times: Floats) -> bool:
        censored = times[self.has_status & ~self.events]
        return bool((~np.isnan(censored)).sum() <= HARDLY_ANY * len(censored))

    def completed(self, target: Variable, times: Floats, others: Sequence[Variable]) -> Floats:
        completed = self.filled(times, [self.read(other) for other in others])
        if others:
            count = int((~np.isnan(completed) & (completed != times)).sum())
            names = (other.name for other in others)
            self.findings.append(
                found(Code.TIMES_COMPLETED, *names, target=target.name, count=count)
            )
        return completed

    def filled(self, times: Floats, others: Sequence[Floats]) -> Floats:
        """A last visit is not when a patient died, but the day of death overrules a last visit."""
        is_lacking = np.isnan(times) & self.has_status & ~self.events
        for other in others:
            if self.are_of_events_alone(other):
                times = np.where(self.events & ~np.isnan(other), other, times)
            else:
                times = np.where(is_lacking, np.fmax(times, other), times)
        return times


def _other_times(
    joined: Joined, target: Variable, times: Floats, reader: _TimeReader
) -> list[Variable]:
    """The columns that plainly hold the times that the target lacks. Less plain ones stop it."""
    names = [name for name in reader.trained.follow_up_columns if joined.copies(name)]
    if not names and (reader.loss(times).excess > UNEVEN or _names_a_contact(target.name)):
        columns = {
            name: aligned.numbers(column)
            for aligned in joined.all_tables
            for column, name in enumerate(aligned.table.names)
            if name != target.name and (_names_a_contact(name) or follow_up.names_time(name))
        }
        # What often comes before the event, and is no visit, is another endpoint.
        columns = {
            name: other
            for name, other in columns.items()
            if _names_a_contact(name)
            or (other < times).mean() <= HARDLY_ANY
            or _names_a_contact(target.name)
        }
        unit = follow_up.unit_of(target.name)
        alike = {
            name: values for name, values in columns.items() if follow_up.unit_of(name) == unit
        }
        names = _plain_sources(alike, times, reader)
        loss = reader.loss(reader.filled(times, [columns[name] for name in names]))
        unsure = [
            name
            for name in columns
            if (columns[name][loss.rows] >= 0).sum() > MOSTLY * loss.rows.sum()
        ]
        if unsure and loss.excess > (UNEVEN if names else MOSTLY):
            advice = ",".join([*names, min(unsure, key=lambda name: name not in alike)])
            raise InputError(
                f"{_lacking(target, loss)} Their time may be in {some(map(repr, unsure))}. Name "
                "the columns that end their follow-up, in the target's unit, as in "
                f"--follow-up {advice!r}."
            )
    return [find_variable(joined, name, Code.FOLLOW_UP) for name in names]


def _plain_sources(columns: Mapping[str, Floats], times: Floats, reader: _TimeReader) -> list[str]:
    """The one time that just the events have; or the last contacts of the censored."""
    loss = reader.loss(times)
    if loss.excess > UNEVEN and not loss.are_events:
        return [
            name
            for name, other in columns.items()
            if (other[loss.rows] >= 0).any()
            and (_names_a_contact(name) or np.isnan(other + times).all())
        ]
    of_events = [
        name
        for name, other in columns.items()
        if reader.are_of_events_alone(other)
        and (other[reader.events] >= 0).sum() > NEARLY_ALL * reader.events.sum()
    ]
    return of_events if len(of_events) == 1 else []


def _names_a_contact(name: str) -> bool:
    words = name_words(name).split()
    return follow_up.LAST_CONTACT.among(words) and follow_up.TIME.among(words)


def _uneven_loss(target: Variable, loss: Loss) -> Iterator[Finding]:
    if loss.excess > MOSTLY:
        raise InputError(
            f"{_lacking(target, loss)} A study without them would be wrong. Fill in their time, or "
            "name the columns that have it with --follow-up."
        )
    if loss.excess > UNEVEN:
        yield found(Code.UNEVEN_TIMES, target=target.name, share=loss.share, group=_group(loss))


def _lacking(target: Variable, loss: Loss) -> str:
    return f"{target.name!r} is missing in {loss.share:.0%} of the rows {_group(loss)}."


def _group(loss: Loss) -> str:
    return "with an event" if loss.are_events else "without an event"
