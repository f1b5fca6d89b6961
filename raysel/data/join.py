"""Tables side by side, with their rows matched on the patient id."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np

from raysel.data import ids
from raysel.data.cells import Texts, folded
from raysel.data.keys import check_same_patients, matching_keys, repeats, rows_by_key, with_row_keys
from raysel.data.outcome import as_labels
from raysel.data.part import Part, as_part
from raysel.data.reading import Reading, Sheet
from raysel.data.sources import read_table
from raysel.data.table import Table
from raysel.data.wording import counted, some
from raysel.errors import InputError, suggestion


@dataclass(eq=False)
class Joined:
    parts: list[Part]  # the feature tables
    labels: Part | None = None
    notes: list[str] = field(default_factory=list)
    private_notes: list[str] = field(default_factory=list)

    @property
    def all_parts(self) -> list[Part]:
        return [*([self.labels] if self.labels else []), *self.parts]

    def __len__(self) -> int:
        return len(self.parts[0].rows)

    def row_names(self) -> Texts:
        """Each row's id, or else its number in the file."""
        first = self.parts[0]
        lines = np.array([f"row {line}" for line in first.table.lines[first.rows]], dtype=object)
        names = lines if first.key is None else first.text(first.key)
        return np.where(names == "", lines, names)

    def column(self, name: str, role: str) -> Texts:
        """The named column, which stops being a feature. Copies of it must agree."""
        copies = []
        for part in self.all_parts:
            for column in (part.table.find(name), part.table.positions.get(f"{name} (2)")):
                if column is not None:
                    part.roles[column] = role
                    texts = part.text(column)
                    copies.append((part, as_labels(texts) if role == "outcome" else texts))
            if copies and part is self.labels:  # it overrules the feature tables
                self.hide(name, role)
                break
        if not copies:
            raise self.no_column(name, role)
        values = copies[0][1]
        for part, other in copies[1:]:
            for row, pair in enumerate(zip(values, other, strict=True)):
                if all(pair) and folded(pair[0]) != folded(pair[1]):
                    raise InputError(
                        f"Two columns {name!r} disagree: {self.row_names()[row]} is {pair[0]!r} in "
                        f"{copies[0][0].table.source} and {pair[1]!r} in {part.table.source}."
                    )
            values = np.where(values == "", other, values)
        return values

    def no_column(self, name: str, role: str) -> InputError:
        known = dict.fromkeys(known for part in self.all_parts for known in part.table.names)
        hint = suggestion(name, known) or f" The columns are {some(known)}."
        files = ", ".join(part.table.source for part in self.all_parts)
        return InputError(f"There is no {role} column {name!r} in {files}.{hint}")

    def hide(self, name: str, role: str) -> None:
        for part in self.parts:
            if (column := part.table.find(name)) is not None:
                part.roles[column] = role


def read_tables(reading: Reading) -> list[Table]:
    if not reading.tables:
        raise InputError("Give a feature table to read.")
    if len(set(reading.tables)) < len(reading.tables):
        raise InputError("The same table is given twice.")
    wanted = None if reading.labels else reading.target
    return [read_table(source, Sheet(reading.sheet), wanted) for source in reading.tables]


def join(tables: Sequence[Table], reading: Reading) -> Joined:
    """The rows that every table has, in the order of the first."""
    joined = Joined([as_part(table, reading) for table in tables])
    if reading.labels:
        labels = read_table(reading.labels, Sheet(reading.sheet, binding=False), reading.target)
        joined.labels = as_part(labels, reading)
    if reading.id and all(part.table.find(reading.id) is None for part in joined.all_parts):
        raise joined.no_column(reading.id, "id")
    matched = joined.parts[:1]
    for part in [*joined.parts[1:], *([joined.labels] if joined.labels else [])]:
        _attach(joined, matched, part, reading)
        matched.append(part)
    for part in joined.all_parts:
        joined.notes += part.table.notes
        if part.key is not None:
            part.roles[part.key] = "id"
    _tell_apart(joined.parts)
    return joined


def _attach(joined: Joined, matched: list[Part], part: Part, reading: Reading) -> None:
    """Match a table's rows to those joined so far."""
    first = matched[0]
    first_key, key_column = matching_keys(first, part, reading.id)
    part.key = key_column
    first.roles[first_key] = "id"
    if first.key is None or first.kinds.get(first.key, 0) > ids.Kind.ID:
        first.key = first_key
    left, right = first.text(first_key), part.text(key_column)
    left, right = with_row_keys(matched, part, left, right)
    rows_of = rows_by_key(right)
    shared = set(left) & rows_of.keys()
    if part is joined.labels:
        _drop_agreeing_rows(part, rows_of, reading)
    for key in shared if repeats(left) else ():
        if len(rows_of[key]) > 1 and (left == key).sum() > 1:
            raise InputError(
                f"The id {key!r} has several rows in both {first.table.source} and "
                f"{part.table.source}, so they cannot be paired. Give --id a column that names "
                "each row, and --group the patient."
            )
    if part is joined.labels and (torn := [key for key in shared if len(rows_of[key]) > 1]):
        raise InputError(f"{part.table.source} has rows that disagree for the id {min(torn)!r}.")
    for keys, here, there in ((left, first, part), (right, part, first)):
        if lost := [key or "(no id)" for key in keys if key not in shared]:
            joined.notes.append(
                f"{counted(len(lost), 'row')} of {here.file} had no match in {there.file}."
            )
            joined.private_notes.append(f"Only in {here.file}: {some(dict.fromkeys(lost))}.")
    pairs = np.array([(at, row) for at, key in enumerate(left) for row in rows_of.get(key, ())])
    if not len(pairs):
        raise InputError(f"No row of {first.table.source} matches one of {part.table.source}.")
    for earlier in matched:
        earlier.rows = earlier.rows[pairs[:, 0]]
    part.rows = pairs[:, 1]
    if not reading.id:
        check_same_patients(first, first_key, part)
    names = " = ".join(dict.fromkeys((first.names[first_key], part.names[key_column])))
    joined.notes.append(f"{first.file} and {part.file} are matched on {names}.")


def _drop_agreeing_rows(labels: Part, rows_of: dict[str, list[int]], reading: Reading) -> None:
    """A labels file may repeat a patient, so long as it says the same of them."""
    found = [labels.table.find(n) for n in (reading.target, reading.group, reading.site) if n]
    columns = [as_labels(labels.text(column)) for column in found if column is not None]
    for key, rows in rows_of.items():
        said = {tuple(column[row] for column in columns): row for row in rows}
        complete = [row for values, row in said.items() if all(values)]
        rows_of[key] = complete or rows[:1]


def _tell_apart(parts: list[Part]) -> None:
    """Prefix a name that several tables have with what is particular to each file's name."""
    if len(parts) < 2:
        return
    paths = [PurePath(part.table.source) for part in parts]
    words = [part.file_words for part in parts]
    common = set.intersection(*map(set, words))
    choices = (
        ["_".join(word for word in own if word not in common) for own in words],
        ["_".join(own) for own in words],
        [path.parent.name for path in paths],
        [f"table{number}" for number in range(1, len(paths) + 1)],
    )
    tags = next(tags for tags in choices if all(tags) and len(set(tags)) == len(tags))
    for part, tag in zip(parts, tags, strict=True):
        others = {name for other in parts if other is not part for name in other.table.names}
        part.names = [
            f"{tag}:{name}" if name in others and column not in part.roles else name
            for column, name in enumerate(part.table.names)
        ]
        part.tag = tag if part.names != part.table.names else ""
