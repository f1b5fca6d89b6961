"""A table with its id columns found, and the rows that are in use."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cached_property
from pathlib import PurePath

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.data.io.cells import Texts, folded
from raysel.data.io.table import Table
from raysel.data.patients import ids
from raysel.data.reading import Reading

ENDINGS = re.compile(r"\.\w+(\.(gz|bz2|xz|zip|zst))?$")


@dataclass(eq=False)
class AlignedTable:
    """One table's share of the joined rows."""

    table: Table
    rows: Ints
    kinds: dict[int, ids.IdKind]
    key: int | None  # the id column
    names: list[str]  # its columns, told apart from those of other tables
    matched_on: set[int] = field(default_factory=set)  # the columns by which rows were joined
    tag: str = ""  # the prefix of the names that other tables have too

    @property
    def file(self) -> str:
        return PurePath(self.table.source).name

    @property
    def file_words(self) -> list[str]:
        return file_words(self.table.source)

    @cached_property
    def row_numbers(self) -> Flags:
        return ids.row_numbers(self.table)

    @cached_property
    def counters(self) -> Flags:
        """The columns that may only number the rows. Matching those is a join by position."""
        low: Flags = np.fmin.reduce(self.table.numbers, axis=0) < len(self.table)
        return self.row_numbers & low

    def text(self, column: int) -> Texts:
        return self.table.text(column)[self.rows]

    def matching(self, pattern: str) -> list[int]:
        """The column of this name, or else those that fit it as a pattern, in any letter case."""
        if pattern in self.table.positions:
            return [self.table.positions[pattern]]
        fits = re.compile(rf"{re.escape(pattern)}\Z|{translate(pattern)}", re.I).match
        both = enumerate(zip(self.names, self.table.names, strict=True))
        return [column for column, names in both if any(map(fits, names))]


def as_aligned(table: Table, reading: Reading) -> AlignedTable:
    part = AlignedTable(table, np.arange(len(table)), ids.id_columns(table), None, table.names)
    other_roles = {folded(name) for name in (reading.target, reading.event, reading.site) if name}
    patterns = (*reading.feature, *reading.clinical, *reading.adjust)
    measured = {column for pattern in patterns for column in part.matching(pattern)}
    part.kinds = {
        column: kind
        for column, kind in part.kinds.items()
        if folded(table.names[column]) not in other_roles
        and (column not in measured or kind == ids.IdKind.PATIENT)
        and (table.names[column] not in reading.feature or column in table.words)
    }
    key = table.find(reading.id) if reading.id else None
    part.key = ids.patient_column(table, part.kinds) if key is None else key
    return part


def file_stem(source: str) -> str:
    return ENDINGS.sub("", PurePath(source).name)


def file_words(source: str) -> list[str]:
    return re.split(r"[\W_]+", file_stem(source))


def file_tags(sources: Sequence[str]) -> list[str]:
    """What is particular to each file's name: ct and mr, for train_ct.csv and train_mr.csv."""
    words = list(map(file_words, sources))
    common = set.intersection(*map(set, words))
    choices = (
        ["_".join(word for word in own if word not in common) for own in words],
        ["_".join(own) for own in words],
        [PurePath(source).parent.name for source in sources],
        [f"table{number}" for number in range(1, len(sources) + 1)],
    )
    return next(tags for tags in choices if all(tags) and len(set(tags)) == len(tags))
