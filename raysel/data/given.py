"""What a Python caller passes beside X: a value for each row."""

from typing import Any

import numpy as np
import pandas as pd

from raysel.data.combine.aligned import AlignedTable
from raysel.data.findings import Code
from raysel.data.io.frames import NUMERIC_KINDS, table_from_memory
from raysel.data.io.table import Table
from raysel.data.patients.groups import crossed, numbered
from raysel.data.schema.leaks import COPY_CORRELATION, MOSTLY_EQUAL, rank_correlation
from raysel.errors import InputError


def time_and_event(y: Any, X: Any) -> tuple[pd.Series, pd.Series] | None:
    """The two fields of a scikit-survival outcome, if `y` is one."""
    names = getattr(getattr(y, "dtype", None), "names", None)
    if not names:
        return None
    flags = [name for name in names if y.dtype[name].kind == "b"]
    if len(names) != 2 or len(flags) != 1:
        raise InputError("A structured y needs two fields: the event, as bool, and the time.")
    (time,) = set(names) - set(flags)
    index = X.index if isinstance(X, pd.DataFrame) and len(X) == len(y) else None
    # Its flag is true for an event whatever it is called, and scikit-survival's own say `cens`.
    return pd.Series(y[time], index, name=time), pd.Series(y[flags[0]], index, name="event")


def as_column(values: Any, name: str, X: Any, rows_of: AlignedTable) -> AlignedTable:
    """The values as a table of one column, in the rows of a table that was made from X."""
    if rows_of.table.has(Code.WIDENED):
        raise InputError(
            f"X is a long table, with a row for each sample and feature. Put {name} in a column of "
            "X and pass that column's name. To study the rows as they are, pass long='none'."
        )
    rows = len(rows_of.table)
    array = np.asarray(values, dtype=object)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"{name} needs a value for each of {rows} rows; it has shape {array.shape}."
        )
    have_labels = isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)
    if have_labels and not values.index.equals(X.index) and set(values.index) == set(X.index):
        raise InputError(
            f"{name} has the index of X in another order. Pass {name}.loc[X.index] to match "
            f"by index, or {name}.to_numpy() to match by position."
        )
    table = table_from_memory(pd.DataFrame({name: array.ravel()}), name)
    return AlignedTable(table, rows_of.rows, {}, None, table.names)


def is_plain_array(X: Any) -> bool:
    """Numbers with no names, in which there is nothing to interpret."""
    return isinstance(X, np.ndarray) and X.dtype.kind in NUMERIC_KINDS


def name_of(values: Any) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else None


def came_from(values: Any, table: Table, column: int) -> bool:
    """Whether a Series is the column whose name it has, or was worked out from that alone."""
    given = table_from_memory(pd.DataFrame({"y": np.asarray(values, dtype=object).ravel()}))
    if len(given) != len(table):
        return True
    known = (given.text(0) != "") & (table.text(column) != "")
    ours, theirs = numbered(given.text(0)[known]), numbered(table.text(column)[known])
    if not known.any() or (given.text(0) == table.text(column))[known].mean() >= MOSTLY_EQUAL:
        return True
    if table.profile[column].is_text or not table.profile[column].is_varied:
        return bool(crossed(ours, theirs).max() == theirs.max())
    numbers = table.numbers[known, column].astype(np.float64)
    if not given.profile[0].is_varied:  # cut into groups, perhaps at both ends
        return bool(np.count_nonzero(np.diff(ours[np.argsort(numbers)])) <= 2 * ours.max())
    return rank_correlation(numbers, given.numbers[known, 0].astype(np.float64)) >= COPY_CORRELATION
