"""A table with its id columns found, and its rows in the order of the joined ones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from pathlib import PurePath

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.findings import Finding
from raysel.data.io.cells import Texts, folded
from raysel.data.io.table import Table
from raysel.data.patients.ids import IdKind, id_columns, plainest_id
from raysel.data.reading import Reading

ENDINGS = re.compile(r"\.\w+(\.(gz|bz2|xz|zip|zst))?$")


@dataclass(eq=False)
class AlignedTable:
    table: Table
    rows: Ints  # the table's row for each joined one
    kinds: dict[int, IdKind]
    key: int | None  # the id column
    names: list[str]  # its columns, told apart from those of other tables
    matched_on: set[int] = field(default_factory=set)  # the columns by which rows were joined
    tag: str = ""  # the prefix of the names that other tables have too
    remarks: Mapping[int, tuple[Finding, ...]] = field(default_factory=dict)  # on columns' cells

    @property
    def file(self) -> str:
        return PurePath(self.table.source).name

    @property
    def file_words(self) -> list[str]:
        return file_words(self.table.source)

    def text(self, column: int) -> Texts:
        return self.table.text(column)[self.rows]

    def numbers(self, column: int) -> Floats:
        return self.table.block(self.rows, np.array([column]))[:, 0]

    def matching(self, pattern: str) -> list[int]:
        """The column of this name, or else those that fit it as a pattern, in any letter case."""
        if pattern in self.table.positions:
            return [self.table.positions[pattern]]
        fits = re.compile(rf"{re.escape(pattern)}\Z|{translate(pattern)}", re.I).match
        both = enumerate(zip(self.names, self.table.names, strict=True))
        return [column for column, names in both if any(map(fits, names))]


Place = tuple[AlignedTable, int]  # a column


def as_aligned(table: Table, reading: Reading) -> AlignedTable:
    """A column to which a flag gives another role is no id, whatever its name."""
    aligned = AlignedTable(table, np.arange(len(table)), {}, None, table.names)
    other_roles = {folded(name) for name in (reading.target, reading.event, reading.site) if name}
    patterns = (*reading.feature, *reading.clinical, *reading.adjust)
    measured = {column for pattern in patterns for column in aligned.matching(pattern)}
    aligned.kinds = {
        column: kind
        for column, kind in id_columns(table).items()
        if folded(table.names[column]) not in other_roles
        and (column not in measured or kind == IdKind.PATIENT)
        and (table.names[column] not in reading.feature or column in table.words)
    }
    named = table.find(reading.id) if reading.id else None
    aligned.key = plainest_id(table, aligned.kinds) if named is None else named
    return aligned


def file_stem(source: str) -> str:
    return ENDINGS.sub("", PurePath(source).name)


def file_words(source: str) -> list[str]:
    return re.split(r"[\W_]+", file_stem(source))


def file_tags(sources: Sequence[str]) -> list[str]:
    """What is particular to each file's name: ct and mr, for train_ct.csv and train_mr.csv."""
    words = list(map(file_words, sources))
    common = set.intersection(*map(set, words))
    choices = (
        ["_".join(word for word in name if word not in common) for name in words],
        ["_".join(name) for name in words],
        [PurePath(source).parent.name for source in sources],
        [f"table{number}" for number in range(1, len(sources) + 1)],
    )
    return next(tags for tags in choices if all(tags) and len(set(tags)) == len(tags))
