"""One table's share of one problem: what the rules on columns look at."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.data.combine.aligned import AlignedTable
from raysel.data.io.cells import AMBIGUOUS, BRACKETED, PERCENTAGE, Texts, as_levels
from raysel.data.io.table import MAX_LEVELS, Table
from raysel.data.patients.groups import numbered
from raysel.data.schema.schema import OutcomeColumns
from raysel.data.values.units import have_one_ending, holds_quantities

GRADE = re.compile(r"\d[a-d+]", re.I)


@dataclass(frozen=True, eq=False)
class View:
    part: AlignedTable
    rows: Ints  # of the table
    outcome: OutcomeColumns | None
    patients: Ints

    @property
    def table(self) -> Table:
        return self.part.table

    @cached_property
    def filled(self) -> Flags:
        return self.table.filled(self.rows)

    def has_words(self, column: int) -> bool:
        return column in self.table.words and bool(self.table.words[column][self.rows].any())

    def texts(self, column: int) -> Texts:
        return as_levels(self.table.text(column)[self.rows])

    def values(self, column: int) -> Floats:
        """A column's numbers, or a number for each of its words."""
        if not self.has_words(column):
            return self.table.block(self.rows, np.array([column]))[:, 0]
        texts = self.texts(column)
        return np.where(texts == "", np.nan, numbered(texts))

    def sample(self, rows: Ints) -> Floats:
        """Every column's numbers in a few of the rows, for a fast first look."""
        return self.table.block(self.rows[rows], np.arange(len(self.table.names)))

    def is_few(self, levels: int) -> bool:
        return levels <= min(MAX_LEVELS, max(2, len(self.rows) / 2))

    def levels(self, column: int, remedy: str = "") -> tuple[str, ...]:
        """The values of a text column, and none for numbers. Spoiled numbers stop the run."""
        if not self.has_words(column):
            return ()
        texts = self.texts(column)
        levels = tuple(sorted(set(texts) - {""}))
        words = texts[self.table.words[column][self.rows]]
        numbers = self.table.numbers[self.rows, column]
        numbers = numbers[np.isfinite(numbers)]
        # Many different numbers beside a word or two are measurements, however common the words.
        is_numeric = len(numbers) >= len(words) or len(set(numbers)) > 3 * len(set(words))
        is_numeric |= all(
            any(form.fullmatch(word) for form in (AMBIGUOUS, PERCENTAGE, BRACKETED))
            for word in words
        )
        if self.is_few(len(levels)):
            is_numeric &= not all(map(GRADE.fullmatch, words))
        else:
            is_numeric |= holds_quantities(words) or have_one_ending(words)
        if is_numeric:
            self.table.refuse_words(column, self.rows, remedy)
        return levels
