"""Tables side by side, with their rows matched on the patient id."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from raysel.data.combine.aligned import AlignedTable, as_aligned, file_tags
from raysel.data.combine.keys import (
    check_same_patients,
    matching_keys,
    repeats,
    rows_by_key,
    with_row_keys,
)
from raysel.data.io.cells import Texts, as_labels
from raysel.data.io.table import Table
from raysel.data.patients import ids
from raysel.data.reading import Reading
from raysel.data.wording import counted, some
from raysel.errors import InputError, suggestion


@dataclass(eq=False)
class Joined:
    tables: list[AlignedTable]  # the feature tables
    labels: AlignedTable | None = None
    notes: list[str] = field(default_factory=list)
    private_notes: list[str] = field(default_factory=list)

    @property
    def all_tables(self) -> list[AlignedTable]:
        return [*([self.labels] if self.labels else []), *self.tables]

    def __len__(self) -> int:
        return len(self.tables[0].rows)

    def row_names(self) -> Texts:
        """Each row's id, or else its number in the file."""
        first = self.tables[0]
        lines = np.array([f"row {line}" for line in first.table.lines[first.rows]], dtype=object)
        names = lines if first.key is None else first.text(first.key)
        return np.where(names == "", lines, names)

    def no_column(self, name: str, role: str) -> InputError:
        known = dict.fromkeys(known for part in self.all_tables for known in part.table.names)
        hint = suggestion(name, known) or f" The columns are {some(known)}."
        files = ", ".join(part.table.source for part in self.all_tables)
        return InputError(f"There is no {role} column {name!r} in {files}.{hint}")


def join(
    tables: Sequence[Table], labels: Table | None, reading: Reading, keep_unlabelled: bool = False
) -> Joined:
    """The rows that every table has, in the order of the first."""
    joined = Joined([as_aligned(table, reading) for table in tables])
    joined.labels = None if labels is None else as_aligned(labels, reading)
    if reading.id and all(part.table.find(reading.id) is None for part in joined.all_tables):
        raise joined.no_column(reading.id, "id")
    matched = joined.tables[:1]
    for part in [*joined.tables[1:], *([joined.labels] if joined.labels else [])]:
        _attach(joined, matched, part, reading, keep_unlabelled and part is joined.labels)
        matched.append(part)
    for part in joined.all_tables:
        joined.notes += [note for note in part.table.notes if note not in joined.notes]
        if part.key is not None:
            part.matched_on.add(part.key)
    _tell_apart(joined.tables)
    return joined


def _attach(
    joined: Joined,
    matched: list[AlignedTable],
    part: AlignedTable,
    reading: Reading,
    keep_all: bool,
) -> None:
    """Match a table's rows to those joined so far. With `keep_all`, the rest get an empty row."""
    first = matched[0]
    first_key, key_column = matching_keys(first, part, reading.id)
    part.key = key_column
    first.matched_on.add(first_key)
    if first.key is None or first.kinds.get(first.key, 0) > ids.IdKind.ID:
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
    unmatched = [len(part.table)] if keep_all else []
    pairs = np.array([(at, r) for at, key in enumerate(left) for r in rows_of.get(key, unmatched)])
    if keep_all:
        part.table = part.table.take(np.array([*range(len(part.table)), -1]))
    if not shared:
        raise InputError(f"No row of {first.table.source} matches one of {part.table.source}.")
    for earlier in matched:
        earlier.rows = earlier.rows[pairs[:, 0]]
    part.rows = pairs[:, 1]
    if not reading.id:
        check_same_patients(first, first_key, part)
    names = " = ".join(dict.fromkeys((first.names[first_key], part.names[key_column])))
    joined.notes.append(f"{first.file} and {part.file} are matched on {names}.")


def _drop_agreeing_rows(
    labels: AlignedTable, rows_of: dict[str, list[int]], reading: Reading
) -> None:
    """A labels file may repeat a patient, so long as it says the same of them."""
    names = (reading.target, reading.event, reading.group, reading.site)
    used = [labels.table.find(name) for name in names if name]
    used += [at for name in (*reading.clinical, *reading.adjust) for at in labels.matching(name)]
    columns = [as_labels(labels.text(column)) for column in used if column is not None]
    for key, rows in rows_of.items():
        if all(len({*column[rows]} - {""}) <= 1 for column in columns):
            rows_of[key] = [max(rows, key=lambda row: sum(bool(own[row]) for own in columns))]


def _tell_apart(parts: list[AlignedTable]) -> None:
    """Prefix a name that several tables have with what is particular to each file's name."""
    if len(parts) < 2:
        return
    tags = file_tags([part.table.source for part in parts])
    for part, tag in zip(parts, tags, strict=True):
        others = {name for other in parts if other is not part for name in other.table.names}
        part.names = [
            f"{tag}:{name}" if name in others and column not in part.matched_on else name
            for column, name in enumerate(part.table.names)
        ]
        part.tag = tag if part.names != part.table.names else ""
