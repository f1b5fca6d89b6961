"""One file or frame, read but not yet judged."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Flags, Floats, Ints
from raysel.data.cells import AMBIGUOUS, PERCENTAGE, Texts, as_texts, folded
from raysel.errors import InputError
from raysel.spreadsheet import unescaped

MAX_CELLS = 250_000_000
UNNAMED = re.compile(r"Unnamed: \d.*|__index_level_\d+__|\.\.\.\d+")


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    names: list[str]
    numbers: NDArray[Any]  # rows x columns. May be the caller's own array, so never written to
    words: Mapping[int, Flags]  # column -> its cells that are neither a number nor missing
    cells: Callable[[int], Iterable[object]]  # a column as it was written
    lines: Ints  # each row's number in the file
    index_columns: Sequence[int] = ()  # the row labels of a frame
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    def text(self, column: int) -> Texts:
        return as_texts(self.cells(column))

    def block(self, rows: Ints, columns: Ints) -> Floats:
        """A copy of these cells, with infinities as missing."""
        block = self.numbers[np.ix_(rows, columns)].astype(np.float64, copy=False)
        block[np.isinf(block)] = np.nan
        return block

    def find(self, name: str) -> int | None:
        """The column of this name or, failing that, of this name in another letter case."""
        if name in self.positions:
            return self.positions[name]
        key = folded(name)
        matches = [column for column, known in enumerate(self.names) if folded(known) == key]
        if len(matches) > 1:
            options = " or ".join(repr(self.names[column]) for column in matches)
            raise InputError(f"In {self.source}, {name!r} could be {options}. Give it exactly.")
        return matches[0] if matches else None

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def whole(self) -> Flags:
        """The columns that hold no fraction, as ids and codes do."""
        whole = np.ones(len(self.names), dtype=bool)
        for start in range(0, len(self) if self.numbers.dtype.kind == "f" else 0, 32):
            part = self.numbers[start : start + 32, whole]
            whole[whole] = ~(part > np.floor(part)).any(axis=0)
        return whole

    def refuse_words(self, column: int, rows: Ints, remedy: str = "") -> None:
        """Stop at the first cell of these rows that should be a number and is not."""
        strays = rows[self.words[column][rows]] if column in self.words else rows[:0]
        if len(strays):
            row = strays.min()
            cell = self.text(column)[row]
            problem = "is not a number. Correct or empty the cell"
            if AMBIGUOUS.fullmatch(cell):
                problem = (
                    "may hold a decimal mark or a thousands separator. "
                    "Save the file with decimal points and no thousands separators"
                )
            elif PERCENTAGE.fullmatch(cell):
                problem = "has a % sign, and other numbers there have none. Write them all one way"
            where = f"{self.source}, row {self.lines[row]}, column {self.names[column]!r}"
            raise InputError(f"{where}: {cell!r} {problem}{remedy}.")


def check_size(source: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} has {rows:,} rows and {columns:,} columns, {rows * columns * 8e-9:.1f} GB "
            f"as numbers. The limit is {MAX_CELLS:,} cells: use fewer columns."
        )


def clean_names(header: Iterable[object]) -> list[str]:
    """Trimmed and distinct."""
    names = [unescaped(" ".join(str(name).split())) for name in header]
    names = [name or f"Unnamed: {column}" for column, name in enumerate(names)]
    taken = set(names)
    if len(taken) < len(names):
        seen: Counter[str] = Counter()
        for column, name in enumerate(names):
            seen[name] += 1
            while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[column] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def words_by_column(words: Flags, columns: Sequence[int]) -> dict[int, Flags]:
    return {columns[at]: words[:, at].copy() for at in np.flatnonzero(words.any(axis=0)).tolist()}
