"""New patients, in the columns that a frozen model needs."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from raysel.arrays import Flags, Floats, Ints
from raysel.data.combine.aligned import AlignedTable
from raysel.data.combine.gather import gather
from raysel.data.combine.join import Joined
from raysel.data.dataset import OutcomeKind
from raysel.data.io.cells import Texts, as_labels, as_levels, folded, same_label
from raysel.data.io.frames import table_from_memory
from raysel.data.matrix import MatrixColumn, matrix
from raysel.data.outcome.find import times_and_events
from raysel.data.patients.resolve import find_patients
from raysel.data.reading import Reading
from raysel.data.schema.named import Named, Place, Variable, copies, find_named
from raysel.data.schema.schema import Column, Role
from raysel.data.values.missing import value_notes, with_gaps
from raysel.data.wording import counted, some
from raysel.data.words import labels
from raysel.errors import InputError


@dataclass(frozen=True)
class Needs:
    """What a model asks of a table. Each field is that of the Dataset on which it was fitted."""

    features: Sequence[str]
    covariates: Sequence[str] = ()
    indicators: Mapping[str, Sequence[str]] = field(default_factory=dict)
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    classes: Sequence[str] = ()
    kind: OutcomeKind = "classes"
    site_column: str | None = None
    missing_codes: Mapping[str, Sequence[float | str]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    event_column: str | None = None
    event_coding: Mapping[str, bool] = field(default_factory=dict)

    def column_of(self, name: str) -> str:
        return self.indicators[name][0] if name in self.indicators else name


@dataclass(frozen=True, eq=False)
class Cohort:
    X: Floats  # rows x the model's features
    covariates: Floats  # rows x the model's covariates
    ids: tuple[str, ...]  # row numbers from 1 if there is no id column
    index: Any  # a DataFrame's own labels for these rows; None for files and arrays
    groups: Ints
    # None without a target. Each row's place in the classes, or -1; else its value or time, or NaN.
    y: Any
    event: Flags | None = None
    sites: tuple[str, ...] | None = None  # "" where a row has none
    notes: tuple[str, ...] = ()
    refused: Flags | bool = False  # rows with a covariate that the model cannot speak for

    @property
    def blank(self) -> Flags:
        """Rows with no prediction: those refused, and those that a failed extraction left empty."""
        return np.asarray(np.isnan(self.X).all(axis=1) & (self.X.shape[1] > 0) | self.refused)


def load_cohort(source: Any, reading: Reading, needs: Needs) -> Cohort:
    """Read `source`, a DataFrame or an array, or else the tables that `reading` names."""
    in_memory = None if source is None else table_from_memory(source)
    columns = [needs.column_of(name) for name in (*needs.features, *needs.covariates)]
    joined = gather(reading, in_memory, columns, keep_rows=source is not None)
    joined = _with_gaps(joined, reading, needs)
    places = _places(joined, needs)
    notes = [*joined.notes, *joined.private_notes]
    for name, place in places.items():
        notes += _check_column(name, place, needs)
    notes += value_notes([Column(name, *place) for name, place in places.items()])
    rows = np.arange(len(joined))
    X, covariates = (
        matrix([_term(name, places, needs) for name in names], rows)
        for names in (needs.features, needs.covariates)
    )

    if not reading.site and needs.site_column and copies(joined, needs.site_column):
        reading = reading.model_copy(update={"site": needs.site_column})
    unused = dict.fromkeys(("clinical", "adjust", "feature", "drop"), ())
    named = find_named(joined, reading.model_copy(update=unused), {})
    y, event = _outcome(named, reading, needs)
    site = named.variables.get(Role.SITE)
    first = joined.tables[0]
    ids = tuple(map(str, first.rows + 1) if first.key is None else first.text(first.key))
    index = None
    if isinstance(source, pd.DataFrame):
        was_turned = first.table.transposed is None
        index = pd.Index(ids) if was_turned else source.index[first.rows]
    named = replace(named, forced=frozenset(places.values()))
    groups = find_patients(joined, reading, named).of(rows)
    sites = None if site is None else tuple(as_levels(site.texts))
    cohort = Cohort(X, covariates, ids, index, groups, y, event, sites)
    return replace(cohort, notes=(*notes, *_gap_notes(cohort, joined.row_names(), needs)))


def _with_gaps(joined: Joined, reading: Reading, needs: Needs) -> Joined:
    """Training's codes count here too, though few rows could not show them to be codes."""
    places = list(_places(joined, needs).items())
    for name in filter(None, (reading.target, reading.event)):
        places += [(part.table.names[at], (part, at)) for part, at in copies(joined, name)]

    def read(part: AlignedTable) -> AlignedTable:
        names = {at: name for name, (own, at) in places if own is part}
        codes = needs.missing_codes
        known = {at: tuple(codes[name]) for at, name in names.items() if name in codes}
        return with_gaps(part, reading.missing, names, known)

    outcomes = joined.labels and read(joined.labels)
    return replace(joined, tables=list(map(read, joined.tables)), labels=outcomes)


def _places(joined: Joined, needs: Needs) -> dict[str, Place]:
    found = {name: _feature_place(joined, name) for name in map(needs.column_of, needs.features)}
    for name in map(needs.column_of, needs.covariates):
        found[name] = next(iter(copies(joined, name)), None)
    if missing := [repr(name) for name, place in found.items() if place is None]:
        files = ", ".join(part.table.source for part in joined.all_tables)
        raise InputError(f"The model needs columns that are not in {files}: {', '.join(missing)}.")
    return {name: place for name, place in found.items() if place}


def _feature_place(joined: Joined, name: str) -> Place | None:
    for part in joined.tables:
        if name in part.names:
            return part, part.names.index(name)
    found = [(part, at) for part in joined.tables if (at := part.table.find(name)) is not None]
    if len(found) > 1:
        files = " and ".join(part.table.source for part, _ in found)
        raise InputError(
            f"The model needs one column {name!r}, but {files} each have one. If they hold "
            "different patients, add --stack."
        )
    return found[0] if found else None


def _term(name: str, places: Mapping[str, Place], needs: Needs) -> MatrixColumn:
    column = needs.column_of(name)
    part, position = places[column]
    if name not in needs.indicators:
        part.table.refuse_words(position, part.rows)
        return MatrixColumn(Column(column, part, position))
    levels = tuple(needs.levels.get(column, ()))
    return MatrixColumn(Column(column, part, position, levels=levels), needs.indicators[name][1])


def _check_column(name: str, place: Place, needs: Needs) -> Iterator[str]:
    """A rare new word counts as missing; many, or another unit, mean another coding."""
    part, position = place
    if name not in needs.levels:
        unit, trained = part.table.units.get(position), needs.units.get(name)
        if unit and trained and unit != trained:
            raise InputError(f"{name!r} is in {unit} here, and was in {trained} in training.")
        if unit and not trained:
            yield f"{name} is in {unit} here. Check that it was in training too."
        return
    texts, levels = part.text(position), needs.levels[name]
    known = set(map(folded, levels))
    if new := [text for text in texts if text and folded(text) not in known]:
        problem = (
            f"The column {name!r} holds {some(map(repr, sorted(set(new))))}, "
            f"but the model knows only {some(map(repr, levels), len(levels))}"
        )
        if len(new) > (texts != "").sum() / 5:
            raise InputError(f"{problem}. Use the same words.")
        yield f"{problem}: read as missing."


def _gap_notes(cohort: Cohort, row_names: Texts, needs: Needs) -> Iterator[str]:
    blank = cohort.blank
    if blank.any():
        yield (
            f"No prediction for {counted(int(blank.sum()), 'row')} with none of the model's "
            f"features: {some(row_names[blank])}."
        )
    counts = np.isnan(np.hstack([cohort.X, cohort.covariates])[~blank]).sum(axis=0)
    gaps = zip((*needs.features, *needs.covariates), counts, strict=True)
    if lacking := [f"{name} ({counted(count, 'row')})" for name, count in gaps if count]:
        yield f"Missing values: {some(lacking)}."
    if cohort.y is not None:
        unknown = int((cohort.y < 0 if needs.classes else np.isnan(cohort.y)).sum())
        lack = "No outcome, or another class," if needs.classes else "No outcome"
        if unknown:
            yield f"{lack} in {counted(unknown, 'row')}."


def _outcome(named: Named, reading: Reading, needs: Needs) -> tuple[Any, Flags | None]:
    target, event = named.variables.get(Role.OUTCOME), named.variables.get(Role.EVENT)
    if needs.kind == "survival" and (target is None) != (event is None):
        raise InputError("To judge a survival model, give the time with --target, and --event.")
    if target is None:
        return None, None
    if needs.kind == "survival" and event is not None:
        coding = partial(_event_coding, event.name, reading.positive, needs)
        return times_and_events(target, event, coding)[:2]
    if reading.positive is not None and needs.kind != "classes":
        raise InputError(
            "--positive is for two classes or for an event, and this model has neither."
        )
    if needs.kind == "continuous":
        return target.numbers(), None
    return _class_codes(target, needs.classes, reading.positive), None


def _event_coding(
    column: str, positive: str | None, needs: Needs, values: Set[str]
) -> dict[str, bool]:
    """Training's coding holds for its own column, and for words. Other codes must be plain."""
    known, trained = needs.event_coding, needs.event_column or column
    if positive is not None:
        return labels.event_coding(values, column, positive)
    is_same_column = folded(column) == folded(trained)
    if values <= known.keys() and (is_same_column or not any(map(labels.is_code, values))):
        return dict(known)
    coding = labels.event_coding(values, column, None)
    was_reversed = any(
        labels.is_code(mark) and not labels.means_yes(mark) for mark in known if known[mark]
    )
    if "2" in values or (is_same_column and was_reversed and all(map(labels.is_code, values))):
        marks = " or ".join(mark for mark in known if known[mark])
        raise InputError(
            f"In training, an event was {marks} in {trained!r}. Here {column!r} holds "
            f"{some(map(repr, sorted(values)))}. Name the event's value with --positive."
        )
    return coding


def _class_codes(target: Variable, classes: Sequence[str], positive: str | None) -> Ints:
    texts = as_labels(target.texts)
    codes = {
        label: next((code for code, name in enumerate(classes) if same_label(label, name)), -1)
        for label in set(texts) - {""}
    }
    if positive is not None:
        named = labels.find_class(positive, codes, target.name)
        # Of two values the other is the negative one; of more, the model's other class.
        codes = {label: 0 if code >= 0 or len(codes) == 2 else -1 for label, code in codes.items()}
        codes[named] = 1
    # One class and one stranger are most likely another coding, such as 1 and 2 for 0 and 1.
    has_stranger = -1 in codes.values()
    if len(set(codes.values()) - {-1}) < (2 if has_stranger and len(classes) == 2 else 1):
        known = f"{', '.join(map(repr, classes[:-1]))} and {classes[-1]!r}"
        hint = f" Name the value that means {classes[1]!r} with --positive."
        raise InputError(
            f"The model's classes are {known}, but {target.name!r} holds "
            f"{some(map(repr, sorted(codes))) or 'nothing'}."
            + (hint if len(classes) == len(codes) == 2 else "")
        )
    return np.array([codes.get(label, -1) for label in texts], dtype=np.int64)
