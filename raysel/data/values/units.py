"""Numbers that are written with their unit, such as 3.2 cm or DICOM's 065Y."""

import numpy as np

from raysel.data.io.cells import parse_texts
from raysel.data.io.table import Table
from raysel.data.values.spellings import MOSTLY, limit_of, number_and_unit


def with_units_read(table: Table) -> Table:
    """A column whose numbers all have one unit becomes numbers. Any other is left as it is."""
    columns, codings = {}, dict(table.codings)
    for column, words in table.words.items():
        numbers = table.numbers[:, column].astype(np.float64)
        # Zero is the same in every unit, but a bare 32 beside 3.2 cm may be millimetres.
        if (np.abs(numbers) > 0).any():
            continue
        texts = table.text(column)
        written = set(texts[words])
        split = {text: pair for text in written if (pair := number_and_unit(text))}
        units = {unit for _, unit in split.values()}
        if len(units) != 1:
            continue
        has_unit = np.isin(texts, list(split))
        is_limit = np.isin(texts, list(filter(limit_of, written)))
        if has_unit.sum() < MOSTLY * (words & ~is_limit).sum():
            continue
        parsed = parse_texts([split[text][0] for text in texts[has_unit]])
        strays = words.copy()
        numbers[has_unit], strays[has_unit] = parsed.numbers[:, 0], parsed.words[:, 0]
        columns[column] = numbers, strays
        codings[column] = table.coding(column)._replace(unit=units.pop())
    return table.reread(columns, codings=codings) if columns else table
