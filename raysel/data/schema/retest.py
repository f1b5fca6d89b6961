"""How well each feature agrees between repeat readings."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from raysel.arrays import Ints
from raysel.data.combine.aligned import AlignedTable, as_aligned
from raysel.data.combine.keys import extended, row_columns, rows_by_key
from raysel.data.io.sources import read_table
from raysel.data.layouts.orientation import upright
from raysel.data.patients import ids
from raysel.data.reading import Reading, Sheet
from raysel.data.schema.schema import Column
from raysel.data.values.missing import with_gaps
from raysel.data.values.units import with_units_read
from raysel.data.wording import counted
from raysel.errors import InputError
from raysel.metrics.icc import icc

MIN_PATIENTS = 3


def retests(reading: Reading, tables: Sequence[AlignedTable]) -> list["Retest"]:
    """Where tables share column names, a reading's file name says which table it repeats."""
    tags = [table.tag for table in tables if table.tag and not table.tag.isdigit()]
    by_tag: dict[str, list[AlignedTable]] = {}
    for file in reading.retest:
        table = read_table(file, Sheet(reading.sheet), encoding=reading.encoding)
        table = upright(table, reading.transpose, tables[0].table.names[-1:])
        part = with_gaps(as_aligned(with_units_read(table), reading), reading.missing)
        words = {word.lower() for word in part.file_words}
        own = [tag for tag in tags if words.issuperset(tag.lower().split("_"))]
        by_tag.setdefault(own[0] if len(own) == 1 else "", []).append(part)
    if len(by_tag) == 2 and "" in by_tag and min(map(len, by_tag.values())) == 1:
        # Such as the table itself, and a second reading with another name.
        by_tag = {max(by_tag): [part for parts in by_tag.values() for part in parts]}
    return [Retest(parts, tag) for tag, parts in by_tag.items()]


def unreliable(
    features: Sequence[Column], tests: Sequence["Retest"], least: float
) -> tuple[set[str], dict[str, float], list[str]]:
    """The features whose ICC is under `least`, the others' ICCs, and notes that count them."""
    dropped: set[str] = set()
    iccs: dict[str, float] = {}
    notes, untested = [], len(features)
    for retest in tests:
        agreement = retest.agreement([own for own in features if own.name not in dropped])
        low = {name for name, value in agreement.items() if not value >= least}
        dropped |= low
        iccs |= agreement
        untested -= len(agreement)
        notes.append(
            f"In {len(retest.readings)} readings of {retest.patients} cases, {len(low):,} of "
            f"{counted(len(agreement), 'feature')} had an ICC(2,1) under {least:g}: dropped."
        )
    if tests and untested > 0:
        notes.append(f"Kept untested, as the readings lack them: {counted(untested, 'feature')}.")
    return dropped, {name: own for name, own in iccs.items() if name not in dropped}, notes


class Retest:
    """The readings, with their rows in one order of patients."""

    def __init__(self, parts: list[AlignedTable], tag: str) -> None:
        self.tag = tag
        rows = _rows_of_repeats(parts[0]) if len(parts) == 1 else _rows_of_files(parts)
        self.readings = [(parts[at % len(parts)].table, own) for at, own in enumerate(rows)]
        self.patients = len(rows[0])
        if self.patients < MIN_PATIENTS:
            raise InputError(
                f"Only {self.patients} patients have every retest reading; an ICC needs "
                f"{MIN_PATIENTS}. Check that their ids are written the same."
            )

    def agreement(self, features: Sequence[Column]) -> dict[str, float]:
        """The ICC of each of these features that every reading holds."""
        held = set.intersection(*(set(table.names) for table, _ in self.readings))
        names = {}
        for feature in features:
            part, name = feature.part, feature.name
            written = part.table.names[feature.position]
            if feature.levels or self.tag not in ("", part.tag):
                continue
            if name in held:
                names[name] = name
            elif written in held:
                if not self.tag:
                    raise InputError(
                        f"Several tables have a column {written!r}, and it is not plain which "
                        f"one the retest readings repeat. If it is {part.file}, put "
                        f"{part.tag!r} in the names of their files, or rename it {name!r}."
                    )
                names[name] = written
        if not names:
            raise InputError("The retest readings share no feature with the table.")
        blocks = []
        for table, rows in self.readings:
            columns = [table.positions[name] for name in names.values()]
            for column in sorted(table.words.keys() & columns):
                table.refuse_words(column, rows)
            blocks.append(table.block(rows, np.array(columns)))
        return dict(zip(names, icc(np.stack(blocks, axis=1)).tolist(), strict=True))


def _rows_by_id(parts: list[AlignedTable]) -> list[dict[str, list[int]]]:
    """Each file's rows by patient and lesion, unless the lesion is what names the reading."""
    keys = [np.array([], object) if part.key is None else part.text(part.key) for part in parts]
    columns = [dict(row_columns(part)) for part in parts]
    for words in filter(ids.REGION_KEY.fullmatch, columns[0]):
        if all(map(len, keys)) and all(words in own for own in columns):
            each = zip(keys, parts, columns, strict=True)
            longer = [extended(key, part.text(own[words])) for key, part, own in each]
            seen = Counter(key for own in longer for key in own)
            if sum(count for count in seen.values() if count > 1) > min(map(len, keys)) / 2:
                keys = longer
    return [rows_by_key(own) for own in keys]


def _rows_of_repeats(part: AlignedTable) -> list[Ints]:
    """A patient's first row is the first reading, the next the second, and so on."""
    repeats = [rows for rows in _rows_by_id([part])[0].values() if len(rows) > 1]
    if not repeats:
        raise InputError(
            f"{part.table.source} holds one reading. Give --retest a file for each reading, or "
            "one file in which each patient's id repeats."
        )
    readings = Counter(map(len, repeats)).most_common(1)[0][0]
    return list(np.array([rows[:readings] for rows in repeats if len(rows) >= readings]).T)


def _rows_of_files(parts: list[AlignedTable]) -> list[Ints]:
    files = ", ".join(part.table.source for part in parts)
    if all(part.key is None for part in parts):
        if len({len(part.table) for part in parts}) > 1:
            raise InputError(f"{files} have no id column, and differ in their number of rows.")
        return [part.rows for part in parts]
    by_id = _rows_by_id(parts)
    if not all(by_id):
        raise InputError(f"Only some of {files} have an id column. Name it with --id.")
    shared = [key for key in by_id[0] if all(key in rows for rows in by_id)]
    for key in shared:
        if len({len(rows[key]) for rows in by_id}) > 1:
            raise InputError(f"The id {key!r} has a different number of rows in each of {files}.")
    return [
        np.array([row for key in shared for row in rows[key]], dtype=np.int64) for rows in by_id
    ]
