"""How well each feature agrees between repeat readings."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from raysel.arrays import Ints
from raysel.data.combine.aligned import AlignedTable, as_aligned
from raysel.data.combine.keys import extended, row_columns, rows_by_key
from raysel.data.findings import Code, Finding, found
from raysel.data.io.sources import read_table
from raysel.data.layouts.long import widened
from raysel.data.layouts.orientation import upright
from raysel.data.reading import Reading, Sheet
from raysel.data.schema.schema import Column
from raysel.data.values.cells import with_cells_read
from raysel.data.values.units import with_units_read
from raysel.data.words import ids
from raysel.errors import InputError
from raysel.metrics.icc import icc

MIN_PATIENTS = 3


def retests(reading: Reading, tables: Sequence[AlignedTable]) -> list[Retest]:
    """Where tables share column names, a reading's file name says which table it repeats."""
    tags = [table.tag for table in tables if table.tag and not table.tag.isdigit()]
    by_tag: dict[str, list[AlignedTable]] = {}
    for file in reading.retest:
        table = read_table(file, Sheet(reading.sheet), encoding=reading.encoding)
        table = upright(widened(table, reading), reading.transpose, tables[0].table.names[-1:])
        aligned = as_aligned(with_units_read(table), reading)
        measured = set(range(len(table.names))) - aligned.kinds.keys()
        aligned = with_cells_read(aligned, measured, reading.missing)
        words = {word.lower() for word in aligned.file_words}
        fitting = [tag for tag in tags if words.issuperset(tag.lower().split("_"))]
        by_tag.setdefault(fitting[0] if len(fitting) == 1 else "", []).append(aligned)
    if len(by_tag) == 2 and "" in by_tag and min(map(len, by_tag.values())) == 1:
        # Such as the table itself, and a second reading with another name.
        by_tag = {max(by_tag): [file for files in by_tag.values() for file in files]}
    return [Retest(files, tag) for tag, files in by_tag.items()]


def retested(
    columns: Sequence[Column], tests: Sequence[Retest], least: float
) -> tuple[list[Column], dict[str, float], list[Finding]]:
    """The columns with features of an ICC under `least` set aside, the others' ICCs, and counts."""
    features = [column for column in columns if column.reason is None] if tests else []
    dropped: set[str] = set()
    iccs: dict[str, float] = {}
    findings, untested = [], len(features)
    for retest in tests if features else ():
        agreement = retest.agreement([column for column in features if column.name not in dropped])
        low = {name for name, value in agreement.items() if not value >= least}
        dropped |= low
        iccs |= agreement
        untested -= len(agreement)
        sizes = {"readings": len(retest.readings), "cases": retest.patients}
        findings.append(
            found(Code.RETESTED, dropped=len(low), tested=len(agreement), least=least, **sizes)
        )
    if untested > 0:
        findings.append(found(Code.UNTESTED, count=untested))
    reasons = {name: found(Code.LOW_ICC, name, least=least) for name in dropped}
    judged = [c._replace(reason=reasons[c.name]) if c.name in reasons else c for c in columns]
    return judged, {name: value for name, value in iccs.items() if name not in dropped}, findings


class Retest:
    """The readings, with their rows in one order of patients."""

    def __init__(self, files: list[AlignedTable], tag: str) -> None:
        self.tag = tag
        rows = _rows_of_repeats(files[0]) if len(files) == 1 else _rows_of_files(files)
        self.readings = [(files[at % len(files)].table, each) for at, each in enumerate(rows)]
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
            file, name = feature.source, feature.name
            written = file.table.names[feature.position]
            if feature.levels or self.tag not in ("", file.tag):
                continue
            if name in held:
                names[name] = name
            elif written in held:
                if not self.tag:
                    raise InputError(
                        f"Several tables have a column {written!r}, and it is not plain which "
                        f"one the retest readings repeat. If it is {file.file}, put "
                        f"{file.tag!r} in the names of their files, or rename it {name!r}."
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


def _rows_by_id(files: list[AlignedTable]) -> list[dict[str, list[int]]]:
    """Each file's rows by patient and lesion, unless the lesion is what names the reading."""
    keys = [np.array([], object) if file.key is None else file.text(file.key) for file in files]
    columns = [dict(row_columns(file)) for file in files]
    for words in filter(ids.REGION_KEY.fullmatch, columns[0]):
        if all(map(len, keys)) and all(words in places for places in columns):
            each = zip(keys, files, columns, strict=True)
            longer = [extended(key, file.text(places[words])) for key, file, places in each]
            seen = Counter(key for file_keys in longer for key in file_keys)
            if sum(count for count in seen.values() if count > 1) > min(map(len, keys)) / 2:
                keys = longer
    return list(map(rows_by_key, keys))


def _rows_of_repeats(file: AlignedTable) -> list[Ints]:
    """A patient's first row is the first reading, the next the second, and so on."""
    repeats = [rows for rows in _rows_by_id([file])[0].values() if len(rows) > 1]
    if not repeats:
        raise InputError(
            f"{file.table.source} holds one reading. Give --retest a file for each reading, or "
            "one file in which each patient's id repeats."
        )
    readings = Counter(map(len, repeats)).most_common(1)[0][0]
    return list(np.array([rows[:readings] for rows in repeats if len(rows) >= readings]).T)


def _rows_of_files(files: list[AlignedTable]) -> list[Ints]:
    names = ", ".join(file.table.source for file in files)
    if all(file.key is None for file in files):
        if len({len(file.table) for file in files}) > 1:
            raise InputError(f"{names} have no id column, and differ in their number of rows.")
        return [file.rows for file in files]
    by_id = _rows_by_id(files)
    if not all(by_id):
        raise InputError(f"Only some of {names} have an id column. Name it with --id.")
    shared = [key for key in by_id[0] if all(key in rows for rows in by_id)]
    for key in shared:
        if len({len(rows[key]) for rows in by_id}) > 1:
            raise InputError(f"The id {key!r} has a different number of rows in each of {names}.")
    return [
        np.array([row for key in shared for row in rows[key]], dtype=np.int64) for rows in by_id
    ]
