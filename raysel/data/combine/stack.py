"""Files with the same columns and other patients, one below the other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raysel.data.combine.aligned import AlignedTable, as_aligned, file_tags
from raysel.data.findings import Code, found
from raysel.data.io.cells import folded
from raysel.data.io.frames import table_from_memory
from raysel.data.io.table import Table
from raysel.data.patients.across_files import hold_other_rows, ids_apart, ids_of
from raysel.data.reading import Reading
from raysel.data.wording import some
from raysel.errors import InputError

SHARED_IF_ASKED, SHARED_UNASKED = 0.5, 0.8  # of their columns, for files to be stacked


def stacked(tables: Sequence[Table], reading: Reading) -> list[Table]:
    """The tables that are left to join, once those that continue each other are one."""
    if reading.stack is False or len(tables) < 2:
        return list(tables)
    families = _with_the_same_columns(tables, SHARED_IF_ASKED if reading.stack else SHARED_UNASKED)
    if reading.stack and len(families) == len(tables):
        names = some(table.source for table in tables)
        raise InputError(f"--stack needs files with mostly the same columns, and {names} differ.")
    roles = {folded(name) for name in (reading.target, reading.site) if name}
    left: list[Table] = []
    for family in families:
        if len(family) == 1:
            left += family
            continue
        files = [as_aligned(table, reading) for table in family]
        if reading.stack or _file_column(files) in roles or hold_other_rows(files, reading):
            left.append(_stack(files, reading))
        else:
            left += family
    return left


def _with_the_same_columns(tables: Sequence[Table], least: float) -> list[list[Table]]:
    families: list[list[Table]] = []
    for table in tables:
        for family in families:
            shared = len(family[0].positions.keys() & table.positions.keys())
            if shared > least * max(len(family[0].names), len(table.names)):
                family.append(table)
                break
        else:
            families.append([table])
    return families


def _stack(files: list[AlignedTable], reading: Reading) -> Table:
    tables, key, file_column = [file.table for file in files], files[0].key, _file_column(files)
    table = Table.one_below_another(tables, f"{len(tables)} stacked files")
    table = table.noting(found(Code.STACKED, count=len(tables)))
    tags = np.repeat(file_tags([table.source for table in tables]), list(map(len, tables)))
    added = {file_column: tags}
    are_sites = folded(reading.site or "") == file_column
    if (ids := ids_apart(files, table, tags, reading, are_sites)) is not None:
        if key is None:
            added["PatientID"] = ids
            table = table.noting(found(Code.FILE_IS_PATIENT))
        else:
            apart = found(Code.NUMBERED_APART, scope="file", key=table.names[key])
            table = table.with_texts(key, ids).noting(apart)
    elif key == 0 and len({table.names[0] for table in tables}) > 1:
        table = table.with_texts(0, np.concatenate([ids_of(file) for file in files]))
    extra = table_from_memory(pd.DataFrame(added))
    return table.beside(extra, [0], Code.FILE_NAME).beside(extra, range(1, len(added)), Code.ID)


def _file_column(files: list[AlignedTable]) -> str:
    return "file" if all(file.table.find("file") is None for file in files) else "stacked_file"
