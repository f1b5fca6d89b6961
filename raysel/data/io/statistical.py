"""SPSS, Stata and SAS files."""

import io
from typing import Any

from raysel.data.io.cells import MISSING
from raysel.data.io.frames import table_from_memory
from raysel.data.io.table import MAX_LEVELS, Table, check_size
from raysel.errors import InputError

STARTS = {
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"HEADER RECORD*******LIB": "xport",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
}
ENDINGS = ("dta", "por")  # old Stata files and SPSS portable files begin with no fixed bytes


def format_of(data: bytes, source: str) -> str | None:
    by_start = (kind for start, kind in STARTS.items() if data.startswith(start))
    ending = source.lower().rpartition(".")[2]
    return next(by_start, ending if ending in ENDINGS else None)


def read_statistical(data: bytes, source: str, kind: str, encoding: str | None) -> Table:
    """What the file declares missing is missing, and a coded category has its labels."""
    import pyreadstat

    read: Any = getattr(pyreadstat, f"read_{kind}")
    options = {"encoding": encoding} if encoding and kind != "por" else {}
    try:
        _, about = read(io.BytesIO(data), metadataonly=True, **options)
        check_size(source, about.number_rows or 0, about.number_columns)
        frame, about = read(io.BytesIO(data), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"Cannot read {source}: {error}.") from None
    for name, labels in about.variable_value_labels.items():
        unknown = [value for value, label in labels.items() if label.lower() in MISSING]
        column = frame[name].mask(frame[name].isin(unknown))
        values = set(column.dropna())
        # A scale that has labels for its ends only stays a number.
        is_category = values <= labels.keys() and len(values) <= MAX_LEVELS
        frame[name] = column.map(labels) if is_category else column
    return table_from_memory(frame, source)
