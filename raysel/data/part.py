"""A table with its id columns found, and the rows that are in use."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.data import ids
from raysel.data.cells import Texts, folded
from raysel.data.reading import Reading
from raysel.data.table import Table

ENDINGS = re.compile(r"\.\w+(\.(gz|bz2|xz|zip|zst))?$")


@dataclass(eq=False)
class Part:
    """One table's share of the joined rows."""

    table: Table
    rows: Ints
    kinds: dict[int, ids.Kind]
    key: int | None  # the id column
    names: list[str]  # its columns, told apart from those of other tables
    roles: dict[int, str] = field(default_factory=dict)  # columns that are used, but as no feature
    tag: str = ""  # the prefix of the names that other tables have too

    @property
    def file(self) -> str:
        return PurePath(self.table.source).name

    @property
    def file_words(self) -> list[str]:
        return re.split(r"[\W_]+", ENDINGS.sub("", self.file))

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


def as_part(table: Table, reading: Reading) -> Part:
    kinds = ids.id_columns(table)
    for name in filter(None, (reading.target, reading.site)):
        kinds = {at: kind for at, kind in kinds.items() if folded(table.names[at]) != folded(name)}
    key = table.find(reading.id) if reading.id else None
    key = ids.patient_column(table, kinds) if key is None else key
    return Part(table, np.arange(len(table)), kinds, key, table.names)
