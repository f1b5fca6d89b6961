"""What each column holds. Every detector asks here, and each fact is worked out once."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from raysel.arrays import Flags, Floats
from raysel.data import numbering
from raysel.data.io.cells import Texts, are_dates, as_texts
from raysel.data.values.spellings import hold_quantities, limit_of
from raysel.data.words.vocabulary import name_words

if TYPE_CHECKING:
    from raysel.data.io.table import Table

MAX_LEVELS = 12  # text with more distinct values is no category
ROWS_AT_A_TIME = 32  # most columns show a fraction in the first few


class TableProfile:
    """Facts about all columns as arrays, as there may be many. Indexing gives one column's."""

    def __init__(self, table: Table) -> None:
        # Not the table itself: a circle of references would keep its numbers until a collection.
        self._numbers, self._words, self._cells = table.numbers, table.words, table.cells
        self._names = table.names
        self._columns: dict[int, ColumnProfile] = {}

    def __getitem__(self, column: int) -> ColumnProfile:
        if column not in self._columns:
            cells = self._cells
            self._columns[column] = ColumnProfile(
                self._names[column],
                self._numbers[:, column],
                self._words.get(column),
                lambda: cells(column),
            )
        return self._columns[column]

    @cached_property
    def whole(self) -> Flags:
        """The columns that hold no fraction, as ids and codes do."""
        numbers = self._numbers
        whole = np.ones(numbers.shape[1], dtype=bool)
        for start in range(0, len(numbers) if numbers.dtype.kind == "f" else 0, ROWS_AT_A_TIME):
            block = numbers[start : start + ROWS_AT_A_TIME, whole]
            whole[whole] = ~(block > np.floor(block)).any(axis=0)
        return whole

    @cached_property
    def coded(self) -> list[int]:
        """The columns of whole numbers or of words, which alone can be ids or categories."""
        return sorted({*np.flatnonzero(self.whole).tolist(), *self._words})

    @cached_property
    def lowest(self) -> Floats:
        return np.asarray(np.fmin.reduce(self._numbers), dtype=np.float64)

    @cached_property
    def highest(self) -> Floats:
        return np.asarray(np.fmax.reduce(self._numbers), dtype=np.float64)

    @cached_property
    def row_numbers(self) -> Flags:
        """The columns that may only number the rows, or by which the rows are sorted."""
        return numbering.row_numbers(self._numbers, self.whole)

    @cached_property
    def counters(self) -> Flags:
        """Row numbers that start low. To match two of these is to join by position."""
        return np.asarray(self.row_numbers & (self.lowest < len(self._numbers)))


class ColumnProfile:
    def __init__(
        self, name: str, numbers: Floats, words: Flags | None, cells: Callable[[], Iterable[object]]
    ) -> None:
        self.name, self._numbers, self._words, self._cells = name, numbers, words, cells

    @cached_property
    def wording(self) -> str:
        """Its name as lower-case words."""
        return name_words(self.name)

    @cached_property
    def numbers(self) -> Floats:
        """Those that it holds, without the gaps."""
        return self._numbers[np.isfinite(self._numbers)].astype(np.float64)

    @cached_property
    def texts(self) -> Texts:
        return as_texts(self._cells())

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(self.texts) - {""}

    @cached_property
    def filled(self) -> int:
        return int((self.texts != "").sum())

    @cached_property
    def is_text(self) -> bool:
        """Whether most of what it holds is words. A detection limit stands for a number."""
        if self._words is None or self._words.sum() <= len(self.numbers):
            return False
        return not (len(self.numbers) and all(map(limit_of, set(self.texts[self._words]))))

    @cached_property
    def is_varied(self) -> bool:
        """Whether it has too many values to be a category."""
        return not are_few(len(self.values), len(self.texts))

    @cached_property
    def is_label(self) -> bool:
        """Whether its cells could name something, which dates and quantities do not."""
        return not (are_dates(self.texts) or hold_quantities(self.texts))


def are_few(values: int, rows: int) -> bool:
    """Whether so many different values can be a category."""
    return values <= min(MAX_LEVELS, max(2, rows / 2))
