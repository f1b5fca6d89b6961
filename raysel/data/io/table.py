"""One file or frame, read but not yet judged."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Flags, Floats, Ints
from raysel.data.encoding import PLAIN_NUMBERS, Coding
from raysel.data.findings import Code, Finding
from raysel.data.io.cells import (
    AMBIGUOUS,
    BRACKETED,
    PERCENTAGE,
    QUANTITY,
    Texts,
    folded,
    parse_texts,
)
from raysel.data.profile import TableProfile
from raysel.data.values.spellings import limit_of
from raysel.errors import InputError
from raysel.spreadsheet import unescaped

MAX_CELLS = 250_000_000


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    names: list[str]
    numbers: NDArray[Any]  # rows x columns. May be the caller's own array, so never written to
    words: Mapping[int, Flags]  # column -> its cells that are neither a number nor missing
    cells: Callable[[int], Iterable[object]]  # a column as it was written
    lines: Ints  # each row's number in the file
    index_columns: Sequence[int] = ()  # the row labels of a frame
    findings: Sequence[Finding] = ()
    metadata: Mapping[int, Code] = field(default_factory=dict)  # no measurements, by the format
    codings: Mapping[int, Coding] = field(default_factory=dict)  # where cells were no plain numbers
    origins: Texts | None = None  # each row's file, if files were stacked
    # The table that results if features are in rows. None once it has been turned.
    transposed: Callable[[], Table] | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def profile(self) -> TableProfile:
        return TableProfile(self)

    def text(self, column: int) -> Texts:
        return self.profile[column].texts

    def coding(self, column: int) -> Coding:
        return self.codings.get(column, PLAIN_NUMBERS)

    def has(self, code: Code) -> bool:
        return any(finding.code is code for finding in self.findings)

    def noting(self, *findings: Finding) -> Table:
        return replace(self, findings=[*self.findings, *findings])

    def filled(self, rows: Ints) -> Flags:
        """The cells of these rows that are not missing."""
        filled: Flags = np.isfinite(self.numbers)[rows]
        for column in self.words:
            filled[:, column] = self.text(column)[rows] != ""
        return filled

    def sideways_columns(self) -> tuple[int, list[int]]:
        """If features are in rows: the column of their names, and those of the patients."""
        columns = range(len(self.names))
        leading = [*self.index_columns, *columns[:3]]
        names = next((column for column in leading if self.profile[column].is_text), leading[0])
        first = 0 if names in self.index_columns else names + 1
        others = [column for column in columns[first:] if column not in self.index_columns]
        return names, [column for column in others if not self.profile[column].is_text]

    def take(self, rows: Ints) -> Table:
        """These rows, or a row for each cell if `rows` is rows x columns. -1 gives an empty one."""
        each = np.broadcast_to(rows.reshape(len(rows), -1), (len(rows), len(self.names)))
        numbers = np.where(each < 0, np.nan, np.take_along_axis(self.numbers, each, axis=0))
        words = {at: np.append(flags, False)[each[:, at]] for at, flags in self.words.items()}

        def cells(column: int) -> list[object]:
            written = [*self.cells(column), None]
            return [written[row] for row in each[:, column]]

        return replace(
            self,
            numbers=numbers,
            words={at: flags for at, flags in words.items() if flags.any()},
            cells=cells,
            lines=self.lines[each[:, 0]],
            origins=None if self.origins is None else self.origins[each[:, 0]],
        )

    def without(self, names: Collection[str]) -> Table:
        kept = [column for column, name in enumerate(self.names) if name not in names]
        if len(kept) == len(self.names):
            return self
        places = {old: new for new, old in enumerate(kept)}

        def moved[Value](by_column: Mapping[int, Value]) -> dict[int, Value]:
            return {places[old]: value for old, value in by_column.items() if old in places}

        return replace(
            self,
            names=[self.names[column] for column in kept],
            numbers=self.numbers[:, kept],
            words=moved(self.words),
            cells=lambda column: self.cells(kept[column]),
            index_columns=[places[old] for old in self.index_columns if old in places],
            metadata=moved(self.metadata),
            codings=moved(self.codings),
        )

    def reread(self, columns: Mapping[int, tuple[Floats, Flags]], **changes: Any) -> Table:
        """The table with other numbers and words in these columns."""
        numbers = self.numbers.astype(np.float64) if columns else self.numbers
        words = dict(self.words)
        for column, (new_numbers, new_words) in columns.items():
            numbers[:, column], words[column] = new_numbers, new_words
        words = {column: flags for column, flags in words.items() if flags.any()}
        return replace(self, numbers=numbers, words=words, **changes)

    def with_texts(self, column: int, texts: Texts) -> Table:
        """The table with these words in a column."""
        worded = {column: (np.full(len(self), np.nan), texts != "")}
        return self.reread(worded, cells=lambda at: texts if at == column else self.cells(at))

    def with_cells(self, column: int, texts: Texts) -> Table:
        """The table with these numbers or words in a column."""
        parsed = parse_texts(list(texts))
        read = {column: (parsed.numbers[:, 0], parsed.words[:, 0])}
        return self.reread(read, cells=lambda at: texts if at == column else self.cells(at))

    def beside(self, other: Table, columns: Sequence[int], why: Code) -> Table:
        """The table with columns of another, which are no measurements."""
        added = dict(enumerate(columns, len(self.names)))
        if not added:
            return self
        words = {at: other.words[there] for at, there in added.items() if there in other.words}
        return replace(
            self,
            names=clean_names([*self.names, *(other.names[there] for there in columns)]),
            numbers=np.hstack([self.numbers, other.numbers[:, columns]]),
            words={**self.words, **words},
            cells=lambda at: other.cells(added[at]) if at in added else self.cells(at),
            metadata={**self.metadata, **dict.fromkeys(added, why)},
        )

    @staticmethod
    def one_below_another(tables: Sequence[Table], source: str) -> Table:
        """Columns are matched by name, and are empty in the rows of a table that lacks them."""
        names = list(dict.fromkeys(name for table in tables for name in table.names))
        places = {name: column for column, name in enumerate(names)}
        sizes = list(map(len, tables))
        check_size(source, sum(sizes), len(names))
        numbers = np.full((sum(sizes), len(names)), np.nan)
        words: dict[int, Flags] = {}
        for table, end in zip(tables, np.cumsum(sizes), strict=True):
            rows, columns = slice(end - len(table), end), [places[name] for name in table.names]
            numbers[rows, columns] = table.numbers
            for column, flags in table.words.items():
                words.setdefault(columns[column], np.zeros(len(numbers), dtype=bool))[rows] = flags

        def cells(column: int) -> Iterator[object]:
            for table in tables:
                there = table.positions.get(names[column])
                yield from [None] * len(table) if there is None else table.cells(there)

        return Table(
            source,
            names,
            numbers,
            words,
            cells,
            lines=np.concatenate([table.lines for table in tables]),
            index_columns=tables[0].index_columns,
            findings=[finding for table in tables for finding in table.findings],
            metadata={places[t.names[at]]: why for t in tables for at, why in t.metadata.items()},
            codings={places[t.names[at]]: how for t in tables for at, how in t.codings.items()},
            origins=np.repeat(np.array([table.source for table in tables], dtype=object), sizes),
        )

    def block(self, rows: Ints, columns: Ints) -> Floats:
        """A copy of these cells, with infinities as missing."""
        if self.numbers.flags.c_contiguous and 2 * len(columns) > len(self.names):
            block = self.numbers.take(rows, axis=0).take(columns, axis=1)  # twice as fast
        else:
            block = self.numbers[np.ix_(rows, columns)]
        block = block.astype(np.float64, copy=False)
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

    def refuse_words(self, column: int, rows: Ints, remedy: str = "") -> None:
        """Stop at the first cell of these rows that should be a number and is not."""
        strays = rows[self.words[column][rows]] if column in self.words else rows[:0]
        if len(strays):
            row = strays.min()
            cell = self.text(column)[row]
            problem = "is not a number. Correct or empty the cell, or name it with --missing"
            if limit_of(cell):
                problem = "does not say where the assay's range ends. Write it as in <0.5 or >200"
            elif AMBIGUOUS.fullmatch(cell):
                problem = (
                    "may hold a decimal mark or a thousands separator. "
                    "Save the file with decimal points and no thousands separators"
                )
            elif PERCENTAGE.fullmatch(cell):
                problem = "has a % sign, and other numbers there have none. Write them all one way"
            elif BRACKETED.fullmatch(cell):
                problem = "may be negative or not. Write it with a sign and no brackets"
            elif QUANTITY.fullmatch(cell):
                problem = (
                    "is no plain number, and the column's cells do not all have one known unit. "
                    "Write them as plain numbers"
                )
            source = self.source if self.origins is None else self.origins[row]
            where = f"{source}, row {self.lines[row]}, column {self.names[column]!r}"
            raise InputError(f"{where}: {cell!r} {problem}{remedy}.")


def check_size(source: str, rows: int, columns: int, so_far: bool = False) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} has {'over ' if so_far else ''}{rows:,} rows and {columns:,} columns, "
            f"{rows * columns * 8e-9:.1f} GB as numbers. The limit is {MAX_CELLS:,} cells: "
            "use fewer columns."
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
