"""New patients, in the columns that a frozen model needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.data.cells import Texts, folded
from raysel.data.columns import Feature, fill
from raysel.data.frames import table_from_memory
from raysel.data.join import Joined, join, read_tables
from raysel.data.outcome import same_label
from raysel.data.part import Part
from raysel.data.patients import Patients
from raysel.data.reading import Reading
from raysel.data.wording import counted, some
from raysel.errors import InputError


@dataclass(frozen=True, eq=False)
class Cohort:
    X: Floats  # rows x the model's features
    ids: tuple[str, ...]  # row numbers from 1 if there is no id column
    groups: Ints
    y: Ints | None  # 1 positive, 0 negative, -1 no outcome or another class
    notes: tuple[str, ...] = ()

    @property
    def blank(self) -> Flags:
        return _blank(self.X)


def _blank(X: Floats) -> Flags:
    """Rows with none of the features, as a failed extraction leaves them."""
    return np.asarray(np.isnan(X).all(axis=1))


def load_cohort(
    source: Any,
    reading: Reading,
    features: Sequence[str],
    indicators: Mapping[str, Sequence[str]],
    classes: Sequence[str],
    levels: Mapping[str, Sequence[str]] | None = None,
) -> Cohort:
    """Read `source`, a DataFrame or an array, or else the tables that `reading` names.

    `indicators` and `levels` are those of the Dataset on which the model was fitted.
    """
    joined = join(read_tables(reading) if source is None else [table_from_memory(source)], reading)
    notes = joined.notes + joined.private_notes
    X = _matrix(joined, [indicators.get(n, (n, None)) for n in features], levels or {}, notes)
    blank = _blank(X)
    if blank.any():
        notes.append(
            f"No prediction for {counted(int(blank.sum()), 'row')} with none of the model's "
            f"features: {some(joined.row_names()[blank])}."
        )
    gaps = zip(features, np.isnan(X[~blank]).sum(axis=0), strict=True)
    if lacking := [f"{name} ({counted(count, 'row')})" for name, count in gaps if count]:
        notes.append(f"Missing values: {some(lacking)}.")
    y = _outcome(joined, reading.target, classes) if reading.target else None
    if y is not None and (unknown := int((y < 0).sum())):
        notes.append(f"No outcome, or another class, in {counted(unknown, 'row')}.")
    groups = joined.column(reading.group, "group") if reading.group else None
    first = joined.parts[0]
    ids = map(str, first.rows + 1) if first.key is None else first.text(first.key)
    patients = Patients(joined, reading, groups).of(np.arange(len(joined)))
    return Cohort(X, tuple(ids), patients, y, tuple(notes))


def _matrix(
    joined: Joined,
    wanted: Sequence[Sequence[Any]],
    levels: Mapping[str, Sequence[str]],
    notes: list[str],
) -> Floats:
    """`wanted` holds each feature's column, and the value that it marks or None."""
    found = {name: _place(joined, name) for name, _ in wanted}
    places = {name: place for name, place in found.items() if place}
    if missing := [repr(name) for name in found if name not in places]:
        files = ", ".join(part.table.source for part in joined.parts)
        raise InputError(f"The model needs columns that are not in {files}: {', '.join(missing)}.")
    for name in sorted(places.keys() & levels):
        part, column = places[name]
        notes += _check_coding(name, part.text(column), levels[name])
    X = np.empty((len(joined), len(wanted)))
    for at, (name, level) in enumerate(wanted):
        part, column = places[name]
        if level is None:
            part.table.refuse_words(column, part.rows)
        feature = Feature(name, column, level, tuple(levels.get(name, ())))
        fill(X[:, at : at + 1], part.table, part.rows, [feature])
    return X


def _check_coding(name: str, texts: Texts, levels: Sequence[str]) -> list[str]:
    """A rare new value counts as missing; many mean that the column is coded another way."""
    known = set(map(folded, levels))
    new = [text for text in texts if text and folded(text) not in known]
    if not new:
        return []
    problem = (
        f"The column {name!r} holds {some(map(repr, sorted(set(new))))}, "
        f"but the model knows only {some(map(repr, levels), len(levels))}"
    )
    if len(new) > (texts != "").sum() / 5:
        raise InputError(f"{problem}. Use the same words.")
    return [f"{problem}: read as missing."]


def _place(joined: Joined, name: str) -> tuple[Part, int] | None:
    for part in joined.parts:
        if name in part.names:
            return part, part.names.index(name)
    found = [(part, at) for part in joined.parts if (at := part.table.find(name)) is not None]
    if len(found) > 1:
        files = " and ".join(part.table.source for part, _ in found)
        raise InputError(f"The model needs one column {name!r}, but {files} each have one.")
    return found[0] if found else None


def _outcome(joined: Joined, target: str, classes: Sequence[str]) -> Ints:
    labels = joined.column(target, "outcome")
    codes = {
        label: next((code for code, name in enumerate(classes) if same_label(label, name)), -1)
        for label in labels
    }
    if max(codes.values()) < 0:
        raise InputError(
            f"The model's classes are {classes[0]!r} and {classes[1]!r}, but {target!r} holds "
            f"{some(map(repr, sorted(codes)))}."
        )
    return np.array([codes[label] for label in labels], dtype=np.int64)
