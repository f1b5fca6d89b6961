"""All that the settings name, read and put into one set of rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysel.data.combine.aligned import AlignedTable
from raysel.data.combine.join import Joined, join
from raysel.data.combine.stack import stacked
from raysel.data.findings import Code
from raysel.data.io.sources import read_table
from raysel.data.io.table import Table
from raysel.data.layouts.long import widened
from raysel.data.layouts.maxquant import by_sample
from raysel.data.layouts.orientation import upright
from raysel.data.layouts.redcap import with_events_combined
from raysel.data.reading import Reading, Sheet
from raysel.data.values.units import with_units_read
from raysel.errors import InputError


class ReadFiles(NamedTuple):
    tables: list[Table]
    labels: Table | None


def read_files(
    reading: Reading, in_memory: Table | None = None, needed: Sequence[str] = ()
) -> ReadFiles:
    wanted = next(iter(_wanted(reading, needed)), None)
    tables = _read(reading, wanted) if in_memory is None else [in_memory]
    if not reading.labels:
        return ReadFiles(tables, None)
    sheet = Sheet(reading.sheet, binding=False)
    return ReadFiles(tables, read_table(reading.labels, sheet, reading.target, reading.encoding))


def gather(
    reading: Reading,
    in_memory: Table | None = None,
    needed: Sequence[str] = (),
    keep_rows: bool = False,
) -> Joined:
    """The files' rows, or those of a table in memory.

    `needed` are a frozen model's columns, which show how its new patients' tables lie; then no
    row is lost for lack of an outcome. With `keep_rows`, REDCap's rows stay one for one.
    """
    return gathered(read_files(reading, in_memory, needed), reading, needed, keep_rows)


def gathered(
    files: ReadFiles, reading: Reading, needed: Sequence[str] = (), keep_rows: bool = False
) -> Joined:
    (tables, labels), wanted = files, _wanted(reading, needed)
    tables = [widened(by_sample(table, reading), reading, needed) for table in tables]
    must_be_long = reading.long not in ((), ("none",)) and not needed
    if must_be_long and not any(table.has(Code.WIDENED) for table in tables):
        raise InputError(f"No table has both columns of --long {','.join(reading.long)}.")
    if labels is not None:
        labels = with_units_read(with_events_combined(labels, reading, needed))
    # Only the first and last tables are compared with the others, as there may be hundreds.
    others = [table for table in (labels, tables[0], tables[-1]) if table is not None]
    tables = [
        upright(table, reading.transpose, wanted, [other for other in others if other is not table])
        for table in tables
    ]
    if reading.stack or not _were_joined(needed, tables[0]):
        tables = stacked(tables, reading)
    tables = [with_events_combined(table, reading, needed, keep_rows) for table in tables]
    return join(list(map(with_units_read, tables)), labels, reading, keep_unlabelled=bool(needed))


def as_it_is(table: Table) -> Joined:
    """With no layout, id or unit looked for."""
    return Joined([AlignedTable(table, np.arange(len(table)), {}, None, table.names)])


def _wanted(reading: Reading, needed: Sequence[str]) -> list[str]:
    """Columns that the feature tables should have."""
    target = [reading.target] if reading.target and not reading.labels else []
    return [*target, *needed[:1], *needed[-1:]]


def _read(reading: Reading, wanted: str | None) -> list[Table]:
    if not reading.tables:
        raise InputError("Give a feature table to read.")
    if len(set(reading.tables)) < len(reading.tables):
        raise InputError("The same table is given twice.")
    sheet = Sheet(reading.sheet)
    return [read_table(source, sheet, wanted, reading.encoding) for source in reading.tables]


def _were_joined(needed: Sequence[str], table: Table) -> bool:
    """Whether the model knows a column by its file, as in ct:Volume."""
    known = table.positions
    return any(name not in known and name.partition(":")[2] in known for name in needed)
