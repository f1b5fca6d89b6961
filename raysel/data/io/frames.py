"""Tables whose columns already have types: arrays, DataFrames, Parquet and Feather."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from raysel.data.io.cells import parse_numbers
from raysel.data.io.table import Table, check_size, clean_names, words_by_column
from raysel.errors import InputError

NUMERIC_KINDS = "biuf"


def table_from_memory(X: Any, source: str = "X") -> Table:
    if isinstance(X, pd.DataFrame):
        return _from_frame(X, source)
    if isinstance(X, pa.Table) or hasattr(X, "to_arrow"):
        return table_from_arrow(pa.table(X), source)
    if len(getattr(X, "shape", ())) == 2:  # before a sparse matrix is made dense
        check_size(source, *X.shape)
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        array = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
    except ValueError:
        raise InputError(f"The rows of {source} differ in length.") from None
    if array.ndim != 2:
        raise InputError(f"{source} must be rows x features, but its shape is {array.shape}.")
    check_size(source, *array.shape)
    names = [f"x{column}" for column in range(array.shape[1])]
    if array.dtype.kind not in NUMERIC_KINDS:
        return _from_frame(pd.DataFrame(array, columns=names), source)
    table = _typed(source, names, array, [], lambda column: array[:, column].tolist())
    return replace(table, transposed=lambda: table_from_memory(array.T, source))


def table_from_arrow(data: pa.Table, source: str) -> Table:
    check_size(source, *data.shape)
    numbers = np.empty(data.shape, order="F")
    others = []
    for column, cells in enumerate(data.itercolumns()):
        if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
            numbers[:, column] = cells.to_numpy()
        else:
            others.append(column)
    stored_index = (data.schema.pandas_metadata or {}).get("index_columns", [])
    index = [at for at, name in enumerate(data.column_names) if name in stored_index]
    names = clean_names(data.column_names)
    return _typed(source, names, numbers, others, lambda column: data[column].to_pylist(), index)


def _from_frame(frame: pd.DataFrame, source: str) -> Table:
    check_size(source, *frame.shape)
    width = frame.shape[1]
    header: list[Any] = frame.columns.tolist()
    if frame.columns.nlevels > 1:
        header = ["_".join(filter(None, map(str, parts))) for parts in header]
    # An index may hold the patient id; distinct, unnamed numbers there only count rows.
    if any(frame.index.names) or frame.index.dtype.kind == "O" or frame.index.has_duplicates:
        header += [name if name and name not in header else "" for name in frame.index.names]
        index = frame.index.set_names(range(frame.index.nlevels)).to_frame(index=False)
        frame = pd.concat([frame.reset_index(drop=True), index], axis=1, ignore_index=True)
    numeric = np.array([dtype.kind in NUMERIC_KINDS for dtype in frame.dtypes.tolist()], dtype=bool)
    if numeric.all():
        numbers = frame.to_numpy(dtype=np.float64)
    else:
        numbers = np.empty(frame.shape, order="F")
        numbers[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=np.float64)

    def cells(column: int) -> list[object]:
        return list(frame.iloc[:, column])

    others = np.flatnonzero(~numeric).tolist()
    return _typed(source, clean_names(header), numbers, others, cells, range(width, len(header)))


def _typed(
    source: str,
    names: list[str],
    numbers: NDArray[Any],
    others: Sequence[int],
    cells: Callable[[int], Iterable[object]],
    index: Sequence[int] = (),
) -> Table:
    """The table, once the `others`, which are not numeric by type, are read as text."""
    lines = np.arange(1, len(numbers) + 1)
    words = {}
    if others:
        texts = [[None if cell is None else str(cell) for cell in cells(at)] for at in others]
        columns = [pa.chunked_array([text], pa.string()) for text in texts]
        parsed = parse_numbers(columns)
        numbers[:, others] = parsed.numbers
        words = words_by_column(parsed.words, others)
    table = Table(source, names, numbers, words, cells, lines, index)
    return replace(table, transposed=lambda: _turned(table))


def _turned(table: Table) -> Table:
    name_column, patients = table.sideways_columns()
    frame = pd.DataFrame(table.numbers[:, patients].T)
    # Such as a row of class labels.
    worded = [at for at in patients if at in table.words]
    if rows := sorted({row for at in worded for row in np.flatnonzero(table.words[at]).tolist()}):
        written = [np.array(list(table.cells(at)), dtype=object)[rows] for at in patients]
        for row, cells in zip(rows, zip(*written, strict=True), strict=True):
            frame[row] = list(cells)
    frame.columns = pd.Index(table.text(name_column))
    frame.insert(0, "ID", [table.names[at] for at in patients], allow_duplicates=True)
    return replace(_from_frame(frame, table.source), transposed=None)
