"""SPSS, Stata and SAS files."""

import io
import re
from dataclasses import replace
from typing import Any

from raysel.data.encoding import Coding
from raysel.data.findings import Code
from raysel.data.io.cells import MISSING
from raysel.data.io.frames import table_from_memory
from raysel.data.io.table import Table, check_size
from raysel.data.profile import MAX_LEVELS
from raysel.errors import InputError

STARTS = {
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"HEADER RECORD*******LIB": "xport",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
}
ENDINGS = ("dta", "por")  # old Stata files and SPSS portable files begin with no fixed bytes
# The display formats of dates and times of day, which all three store as numbers.
DATE_FORMAT = re.compile(
    r"""%-?(t[cdwmqhy]|d).*
    | [a-z]*date[a-z]*[\d.]* | (dt|nl|eurdf)[a-z]+[\d.]* | ([be]|is)8601(?!du)[a-z]+[\d.]*
    | (moyr|qyr|wkyr|wkday|month|ymdhms|time|tod|timeampm|mdyampm|ddmmyy[bcdnps]?|mmddyy[bcdnps]?
       |yymmdd[bcdnps]?|mmyy[cdnps]?|yymm[cdnps]?|yyq[a-z]*|yymon|monyy|monname|downame|julian|julday
       |word(dat[ex])|weekdatx|weekday|week[uvw]|year|day|qtrr?)[\d.]*""",
    re.I | re.VERBOSE,
)


def format_of(data: bytes, source: str) -> str | None:
    by_start = (kind for start, kind in STARTS.items() if data.startswith(start))
    ending = source.lower().rpartition(".")[2]
    return next(by_start, ending if ending in ENDINGS else None)


def read_statistical(data: bytes, source: str, kind: str, encoding: str | None) -> Table:
    """What the file declares missing is missing. A coded category has its labels and its codes."""
    import pyreadstat

    read: Any = getattr(pyreadstat, f"read_{kind}")
    options = {"encoding": encoding} if encoding and kind != "por" else {}
    try:
        _, about = read(io.BytesIO(data), metadataonly=True, **options)
        check_size(source, about.number_rows or 0, about.number_columns)
        frame, about = read(io.BytesIO(data), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"Cannot read {source}: {error}.") from None
    places, codings = {name: column for column, name in enumerate(frame.columns)}, {}
    for name, labels in about.variable_value_labels.items():
        unknown = [value for value, label in labels.items() if label.lower() in MISSING]
        frame[name] = frame[name].mask(frame[name].isin(unknown))
        values = set(frame[name].dropna())
        # A scale that has labels for its ends only stays a number.
        if values <= labels.keys() and len(values) <= MAX_LEVELS:
            frame[name] = frame[name].map(labels)
            known = {str(code).removesuffix(".0"): label.strip() for code, label in labels.items()}
            codings[places[name]] = Coding(value_labels=known)
    formats = about.original_variable_types.items()
    dates = {places[name]: Code.DATE for name, form in formats if DATE_FORMAT.fullmatch(form or "")}
    return replace(table_from_memory(frame, source), metadata=dates, codings=codings)
