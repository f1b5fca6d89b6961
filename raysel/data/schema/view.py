"""One table in the rows of one problem: what the detectors look at."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.data.combine.aligned import AlignedTable
from raysel.data.findings import Code, Finding, found
from raysel.data.io.cells import Texts, as_levels
from raysel.data.io.table import Table
from raysel.data.patients.groups import numbered
from raysel.data.schema.schema import OutcomeColumns

Findings = Iterator[Finding]


@dataclass(frozen=True, eq=False)
class View:
    source: AlignedTable
    rows: Ints  # of the table
    outcome: OutcomeColumns | None
    patients: Ints
    outcome_columns: tuple[int, ...] = ()  # where this table holds the outcome, then its event
    _texts: dict[int, Texts] = field(default_factory=dict)

    @property
    def table(self) -> Table:
        return self.source.table

    @property
    def patient_count(self) -> int:
        return int(self.patients.max()) + 1

    @cached_property
    def filled(self) -> Flags:
        return self.table.filled(self.rows)

    @cached_property
    def worded(self) -> list[int]:
        """The columns that have words in these rows."""
        return sorted(at for at, words in self.table.words.items() if words[self.rows].any())

    def found(self, code: Code, column: int, **evidence: Any) -> Finding:
        return found(code, self.source.names[column], **evidence)

    def each(self, code: Code, columns: Flags) -> Findings:
        return (self.found(code, column) for column in np.flatnonzero(columns).tolist())

    def has_words(self, column: int) -> bool:
        return column in self.table.words and bool(self.table.words[column][self.rows].any())

    def texts(self, column: int) -> Texts:
        if column not in self._texts:
            self._texts[column] = as_levels(self.table.text(column)[self.rows])
        return self._texts[column]

    def levels(self, column: int) -> tuple[str, ...]:
        """The values of a text column, and none for numbers."""
        return tuple(sorted(set(self.texts(column)) - {""})) if self.has_words(column) else ()

    def numbers(self, column: int) -> Floats:
        return self.table.block(self.rows, np.array([column]))[:, 0]

    def values(self, column: int) -> Floats:
        """A column's numbers, or a number for each of its words."""
        if not self.has_words(column):
            return self.numbers(column)
        texts = self.texts(column)
        return np.where(texts == "", np.nan, numbered(texts))

    def sample(self, rows: Ints) -> Floats:
        """Every column's numbers in a few of the rows, for a fast first look."""
        return self.table.block(self.rows[rows], np.arange(len(self.table.names)))
