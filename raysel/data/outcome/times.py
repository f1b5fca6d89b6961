"""Each row's time and event, with no patient lost for having been censored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from raysel.arrays import Flags, Floats
from raysel.data.combine.join import Joined
from raysel.data.encoding import Coding, Encoding
from raysel.data.findings import Code, Finding, found
from raysel.data.io.cells import are_dates, as_labels
from raysel.data.outcome.events import check_not_inverted, event_coding
from raysel.data.reading import Reading
from raysel.data.schema.named import Named, Variable, find_variable
from raysel.data.values.cells import cell_findings, with_cells_read
from raysel.data.wording import counted, some
from raysel.data.words import follow_up, labels
from raysel.data.words.vocabulary import name_words
from raysel.errors import InputError

FEWEST_LOST = 4  # rows
UNEVEN, MOSTLY = 0.2, 0.5  # by how much more one group lacks its time than the other
HARDLY_ANY = 0.05


class Survival(NamedTuple):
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
) -> Survival:
    """`joined` holds the cells as they were written, since a code in a time needs the events."""
    target, event = named.variables[Code.OUTCOME], named.variables[Code.EVENT]
    if set(target.places) & set(event.places):
        raise InputError(f"--target and --event both name {target.name!r}. --target is the time.")
    coding = event_coding(event, reading.positive, trained)
    marks = as_labels(event.texts)
    events = np.array([coding.get(mark, False) for mark in marks], dtype=bool)
    reader = _TimeReader(reading, trained or Encoding(), events, marks != "", {}, [])
    times = reader.read(target)

    loss = reader.loss(times)
    other = named.variables.get(Code.FOLLOW_UP)
    if other is None and loss.excess > MOSTLY:
        other = _other_times(joined, target, loss, reader)
    if other is not None:
        times = reader.completed(target, times, other)
        loss = reader.loss(times)
    findings = [*reader.findings, *_uneven_loss(target, loss)]
    if reading.positive is None and (trained is None or coding != trained.event_coding):
        check_not_inverted(event, coding, times, events)
        if coding == labels.R_STATUS:
            findings.append(found(Code.GUESSED_EVENT, event.name))
    encoding = Encoding(reader.codings, {}, event.name, coding, other.name if other else None)
    return Survival(times, events, encoding, tuple(findings))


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

    def completed(self, target: Variable, times: Floats, other: Variable) -> Floats:
        others = self.read(other)
        # A last visit is not when a patient died, but the day of death overrules a last visit.
        if self.are_of_events_alone(others):
            taken = ~np.isnan(others) & (self.events | np.isnan(times))
        else:
            taken = ~np.isnan(others) & np.isnan(times) & ~self.events
        count = int((taken & (times != others)).sum())
        self.findings.append(
            found(Code.TIMES_COMPLETED, other.name, target=target.name, count=count)
        )
        return np.where(taken, others, times)


def _other_times(
    joined: Joined, target: Variable, loss: Loss, reader: _TimeReader
) -> Variable | None:
    """The one column that plainly holds the times that the target lacks."""
    trained = reader.trained.follow_up_column
    if trained and joined.copies(trained):
        return find_variable(joined, trained, Code.FOLLOW_UP)
    fitting = {}
    for aligned in joined.all_tables:
        for column, name in enumerate(aligned.table.names):
            if name == target.name or not _names_a_time(name):
                continue
            times = aligned.numbers(column)
            has_them = (times[loss.rows] >= 0).mean() > MOSTLY
            if has_them and (not loss.are_events or reader.are_of_events_alone(times)):
                fitting[name] = follow_up.unit_of(name)
    names = [name for name, unit in fitting.items() if unit == follow_up.unit_of(target.name)]
    if len(names) > 1:
        contacts = [
            name for name in names if follow_up.LAST_CONTACT.among(name_words(name).split())
        ]
        names = contacts or names
    if len(names) == 1:
        return find_variable(joined, names[0], Code.FOLLOW_UP)
    if fitting:
        raise InputError(
            f"{_lacking(target, loss)} Their time may be in {some(map(repr, fitting))}. Name one "
            f"that has the unit of the target, as in --follow-up {next(iter(names or fitting))!r}."
        )
    return None


def _names_a_time(name: str) -> bool:
    words = name_words(name).split()
    is_contact = follow_up.LAST_CONTACT.among(words) and follow_up.TIME.among(words)
    return is_contact or follow_up.names_time(name)


def _uneven_loss(target: Variable, loss: Loss) -> Iterator[Finding]:
    if loss.excess > MOSTLY:
        raise InputError(
            f"{_lacking(target, loss)} A study without them would be wrong. Fill in their time, or "
            "name the column that has it with --follow-up."
        )
    if loss.excess > UNEVEN:
        yield found(Code.UNEVEN_TIMES, target=target.name, share=loss.share, group=_group(loss))


def _lacking(target: Variable, loss: Loss) -> str:
    return f"{target.name!r} is missing in {loss.share:.0%} of the rows {_group(loss)}."


def _group(loss: Loss) -> str:
    return "with an event" if loss.are_events else "without an event"
