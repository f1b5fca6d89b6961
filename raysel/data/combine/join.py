"""Tables side by side, with their rows matched on the patient id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from raysel.data.combine.affixes import match_without_affix
from raysel.data.combine.aligned import AlignedTable, Place, as_aligned, file_tags
from raysel.data.combine.keys import (
    check_same_patients,
    matching_keys,
    repeats,
    rows_by_key,
    with_row_keys,
)
from raysel.data.findings import Code, Finding, found
from raysel.data.io.cells import Texts, as_labels
from raysel.data.io.table import Table
from raysel.data.patients.ids import IdKind
from raysel.data.reading import Reading
from raysel.data.wording import some
from raysel.errors import InputError, suggestion


@dataclass(eq=False)
class Joined:
    tables: list[AlignedTable]  # of features
    labels: AlignedTable | None = None
    findings: list[Finding] = field(default_factory=list)

    @property
    def all_tables(self) -> list[AlignedTable]:
        return [self.labels, *self.tables] if self.labels else self.tables

    def __len__(self) -> int:
        return len(self.tables[0].rows)

    def row_names(self) -> Texts:
        """Each row's id, or else its number in the file."""
        first = self.tables[0]
        lines = np.array([f"row {line}" for line in first.table.lines[first.rows]], dtype=object)
        names = lines if first.key is None else first.text(first.key)
        return np.where(names == "", lines, names)

    def copies(self, name: str) -> list[Place]:
        """Every column of this name, the labels file's first."""
        return [
            (aligned, column)
            for aligned in self.all_tables
            for column in (aligned.table.find(name), aligned.table.positions.get(f"{name} (2)"))
            if column is not None
        ]

    def no_column(self, name: str, role: str) -> InputError:
        tables = [aligned.table for aligned in self.all_tables]
        known = dict.fromkeys(known for table in tables for known in table.names)
        hint = suggestion(name, known) or f" The columns are {some(known)}."
        files = ", ".join(table.source for table in tables)
        return InputError(f"There is no {role} column {name!r} in {files}.{hint}")


def join(
    tables: Sequence[Table], labels: Table | None, reading: Reading, keep_unlabelled: bool = False
) -> Joined:
    """The rows that every table has, in the order of the first."""
    joined = Joined([as_aligned(table, reading) for table in tables])
    joined.labels = None if labels is None else as_aligned(labels, reading)
    if reading.id and not joined.copies(reading.id):
        raise joined.no_column(reading.id, "id")
    matched = joined.tables[:1]
    for aligned in filter(None, [*joined.tables[1:], joined.labels]):
        _attach(joined, matched, aligned, reading, keep_unlabelled and aligned is joined.labels)
        matched.append(aligned)
    for aligned in joined.all_tables:
        joined.findings += aligned.table.findings
        if aligned.key is not None:
            aligned.matched_on.add(aligned.key)
    _tell_apart(joined.tables)
    return joined


def _attach(
    joined: Joined, matched: list[AlignedTable], new: AlignedTable, reading: Reading, keep_all: bool
) -> None:
    """Match a table's rows to those joined so far. With `keep_all`, the rest get an empty row."""
    first = matched[0]
    if columns := matching_keys(first, new, reading.id):
        left, right = first.text(columns[0]), new.text(columns[1])
    elif match := match_without_affix(first, new, reading.id):
        columns, (left, right) = match.columns, match.keys
        joined.findings.append(match.finding)
    else:
        raise _no_shared_id(first, new)
    first_key, new.key = columns
    first.matched_on.add(first_key)
    if first.key is None or first.kinds.get(first.key, IdKind.ID) > IdKind.ID:
        first.key = first_key

    left, right = with_row_keys(matched, new, left, right)
    rows_of = rows_by_key(right)
    shared = set(left) & rows_of.keys()
    if not shared:
        raise InputError(f"No row of {first.table.source} matches one of {new.table.source}.")
    disagreements = _drop_agreeing_rows(new, rows_of, reading) if new is joined.labels else {}
    _check_pairs(first, new, left, rows_of)
    if torn := sorted(shared & disagreements.keys()):
        raise _disagreement(new, torn, disagreements[torn[0]], rows_of[torn[0]])
    joined.findings += [
        *_unmatched(left, shared, first, new),
        *_unmatched(right, shared, new, first),
    ]

    unmatched = [len(new.table)] if keep_all else []
    pairs = np.array([(at, r) for at, key in enumerate(left) for r in rows_of.get(key, unmatched)])
    if keep_all:
        new.table = new.table.take(np.array([*range(len(new.table)), -1]))
    for earlier in matched:
        earlier.rows = earlier.rows[pairs[:, 0]]
    new.rows = pairs[:, 1]
    if not reading.id:
        check_same_patients(first, first_key, new)
    key = " = ".join(dict.fromkeys((first.names[first_key], new.names[columns[1]])))
    joined.findings.append(found(Code.MATCHED, first=first.file, second=new.file, key=key))


def _no_shared_id(first: AlignedTable, second: AlignedTable) -> InputError:
    seen = " ".join(
        f"{side.file} has no id column."
        if side.key is None
        else f"{side.file} has {side.table.names[side.key]!r} ({some(side.text(side.key)[:3])})."
        for side in (first, second)
    )
    if first.key is None or second.key is None:
        way_on = "name the column with --id. If features are in rows, add --transpose."
    else:
        way_on = "write the ids alike in both, or name another column with --id."
    return InputError(
        f"{first.table.source} and {second.table.source} share no patient id. {seen} Files are "
        f"matched on ids, never by row order: {way_on}"
    )


def _check_pairs(
    first: AlignedTable, new: AlignedTable, left: Texts, rows_of: dict[str, list[int]]
) -> None:
    for key, rows in rows_by_key(left).items() if repeats(left) else ():
        if len(rows) > 1 and len(rows_of.get(key, ())) > 1:
            raise InputError(
                f"The id {key!r} has several rows in both {first.table.source} and "
                f"{new.table.source}, so they cannot be paired. Give --id a column that names "
                "each row, and --group the patient."
            )


def _unmatched(
    keys: Texts, shared: set[str], here: AlignedTable, there: AlignedTable
) -> Iterator[Finding]:
    if lost := [key or "(no id)" for key in keys if key not in shared]:
        ids = list(dict.fromkeys(lost))
        yield found(Code.UNMATCHED, count=len(lost), file=here.file, other=there.file, ids=ids)


def _drop_agreeing_rows(
    labels: AlignedTable, rows_of: dict[str, list[int]], reading: Reading
) -> dict[str, int]:
    """A labels file may repeat a patient, so long as it says the same of them.

    Returns the ids of which it does not, each with a column that differs.
    """
    names = (reading.target, reading.event, *reading.follow_up, reading.group, reading.site)
    used = [labels.table.find(name) for name in names if name]
    used += [at for name in (*reading.clinical, *reading.adjust) for at in labels.matching(name)]
    columns = {at: as_labels(labels.text(at)) for at in used if at is not None}
    disagreements = {}
    for key, rows in rows_of.items():
        if differing := [at for at, texts in columns.items() if len({*texts[rows]} - {""}) > 1]:
            disagreements[key] = differing[0]
        else:
            rows_of[key] = [max(rows, key=lambda row: sum(bool(t[row]) for t in columns.values()))]
    return disagreements


def _disagreement(labels: AlignedTable, ids: list[str], column: int, rows: list[int]) -> InputError:
    table = labels.table
    said = some(f"{table.text(column)[row]!r} in row {table.lines[row]}" for row in rows)
    others = f" So do the rows of {some(ids[1:])}." if ids[1:] else ""
    return InputError(
        f"{table.source} has rows that disagree for the id {ids[0]!r}: {table.names[column]!r} is "
        f"{said}.{others} Delete the wrong row. If both hold, give both files a column such as "
        "visit or lesion that tells them apart."
    )


def _tell_apart(tables: list[AlignedTable]) -> None:
    """Prefix a name that several tables have with what is particular to each file's name."""
    if len(tables) < 2:
        return
    tags = file_tags([aligned.table.source for aligned in tables])
    for aligned, tag in zip(tables, tags, strict=True):
        others = {name for other in tables if other is not aligned for name in other.table.names}
        aligned.names = [
            f"{tag}:{name}" if name in others and column not in aligned.matched_on else name
            for column, name in enumerate(aligned.table.names)
        ]
        aligned.tag = tag if aligned.names != aligned.table.names else ""
