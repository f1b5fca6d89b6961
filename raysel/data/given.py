"""What a Python caller passes beside X: a value for each row."""

from typing import Any

import numpy as np
import pandas as pd

from raysel.data.combine.aligned import AlignedTable
from raysel.data.io.frames import table_from_memory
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


def as_column(values: Any, name: str, X: Any, part: AlignedTable) -> AlignedTable:
    """The values as a table of one column, in the rows of `part`, which was made from X."""
    rows = len(part.table)
    array = np.asarray(values, dtype=object)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"{name} needs a value for each of {rows} rows; it has shape {array.shape}."
        )
    if isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame):
        own = values.index
        if not own.equals(X.index) and set(own) == set(X.index):
            raise InputError(
                f"{name} has the index of X in another order. Pass {name}.loc[X.index] to match "
                f"by index, or {name}.to_numpy() to match by position."
            )
    label = getattr(values, "name", None)
    frame = pd.DataFrame({label if isinstance(label, str) and label else name: array.ravel()})
    table = table_from_memory(frame, name)
    return AlignedTable(table, part.rows, {}, None, table.names)
