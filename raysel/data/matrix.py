"""From columns to numbers, for a study and for a frozen model's new patients alike."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.io.cells import as_texts, folded
from raysel.data.io.table import check_size
from raysel.data.schema.schema import Column

BLOCK_CELLS = 1 << 17


class MatrixColumn(NamedTuple):
    """One column of a matrix: a table's column, or an indicator of one of its values."""

    column: Column
    level: str | None = None

    @property
    def name(self) -> str:
        return self.column.name if self.level is None else f"{self.column.name}={self.level}"


def terms(columns: Iterable[Column], with_reference: bool = False) -> list[MatrixColumn]:
    """A text column's first value gets no indicator if there are two, or `with_reference`."""
    found = []
    for column in columns:
        if not column.levels:
            found.append(MatrixColumn(column))
        else:
            first = 1 if with_reference or len(column.levels) == 2 else 0
            found += [MatrixColumn(column, level) for level in column.levels[first:]]
    return found


def matrix(wanted: Sequence[MatrixColumn], rows: Ints) -> Floats:
    """These joined rows, written a few at a time so that no second copy is held."""
    check_size("The joined table", len(rows), len(wanted))
    X = np.empty((len(rows), len(wanted)))
    start = 0
    for source, from_source in groupby(wanted, key=lambda term: term.column.source):
        positions = np.array([term.column.position for term in from_source], dtype=np.int64)
        step = max(1, BLOCK_CELLS // len(positions))
        for top in range(0, len(rows), step):
            block = source.table.block(source.rows[rows[top : top + step]], positions)
            X[top : top + step, start : start + len(positions)] = block
        start += len(positions)
    for at, (column, level) in enumerate(wanted):
        if level is not None:
            cells = column.source.table.cells(column.position)
            texts = as_texts(cells, column.levels)[column.source.rows[rows]]
            keys = [folded(text) if text else None for text in texts]
            known = set(map(folded, column.levels)) or set(keys) - {None}
            X[:, at] = [key == folded(level) if key in known else np.nan for key in keys]
    return X
