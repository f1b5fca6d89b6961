"""MaxQuant's tables: a row for each protein, and several columns for each sample."""

from dataclasses import replace

import numpy as np
import pandas as pd

from raysel.data.findings import Code, found
from raysel.data.io.frames import table_from_memory
from raysel.data.io.table import Table
from raysel.data.reading import Reading

NAME_COLUMNS = ("Sequence", "Protein IDs", "Majority protein IDs")
# What stands before a sample's name, from the best normalised to the least.
QUANTITIES = ("LFQ intensity ", "Reporter intensity corrected ", "iBAQ ", "Intensity ")
NOT_A_SAMPLE = ("iBAQ peptides",)
FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")
FLAGGED_NAMES = ("CON__", "REV__")


def by_sample(table: Table, reading: Reading) -> Table:
    """A row for each sample, if it is such a table."""
    name_column = next((table.positions[n] for n in NAME_COLUMNS if n in table.positions), None)
    if name_column is None or reading.transpose is False or reading.target in table.positions:
        return table
    if not table.profile[name_column].is_varied:  # such as the Sequence of an MRI scan
        return table
    for prefix in QUANTITIES:
        samples = {
            name.removeprefix(prefix): column
            for column, name in enumerate(table.names)
            if name.startswith(prefix) and name not in NOT_A_SAMPLE
        }
        if samples:
            return _turned(table, name_column, prefix, samples)
    return table


def _turned(table: Table, name_column: int, prefix: str, samples: dict[str, int]) -> Table:
    names = table.text(name_column)
    is_flagged = np.array([name.startswith(FLAGGED_NAMES) for name in names])
    for flag in table.positions.keys() & FLAGS:
        is_flagged |= table.text(table.positions[flag]) == "+"
    rows = np.flatnonzero(~is_flagged)
    for column in samples.values():
        table.refuse_words(column, rows)
    values = table.block(rows, np.array(list(samples.values()))).T
    frame = pd.DataFrame(values, columns=names[rows])
    frame.insert(0, "ID", list(samples), allow_duplicates=True)
    finding = found(
        Code.PROTEIN_GROUPS,
        prefix=prefix.strip(),
        flagged=int(is_flagged.sum()),
        zeros=float((values == 0).mean()),
    )
    turned = table_from_memory(frame, table.source)
    return replace(turned, transposed=None, findings=[*table.findings, finding])
