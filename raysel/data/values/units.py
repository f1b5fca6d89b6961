"""Numbers that are written with their unit, such as 3.2 cm or DICOM's 065Y."""

import re
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from raysel.data.io.cells import BRACKETED, QUANTITY, Texts, parse_numbers
from raysel.data.io.table import Table
from raysel.data.words.vocabulary import VOCABULARY

UNITS = {
    spelling: spellings.split()[0]
    for spellings in VOCABULARY["values"]["units"]
    for spelling in spellings.split()
}
DICOM_AGE = re.compile(r"\d{3}[DWMY]")
# A limit, a spread or a remark beside a number: <0.5, 3.2 ± 0.4, 12 (left).
QUALIFIED = re.compile(r"[<>≤≥~]=?\s*[\d.,]+.{0,12}|[+-]?[\d.,]+\s*(±|\+/-|\(|\[|\*).{0,16}")
MOSTLY = 0.8


def with_units_read(table: Table) -> Table:
    """A column whose numbers all have one unit becomes numbers. Any other is left as it is."""
    columns, units = {}, {}
    for column, words in table.words.items():
        texts = table.text(column)
        found = {text: own for text in set(texts[words]) if (own := _number_and_unit(text))}
        has_unit = np.array([text in found for text in texts])
        numbers = table.numbers[:, column].astype(np.float64)
        # Zero is the same in every unit, but a bare 32 beside 3.2 cm may be millimetres.
        has_bare = bool((np.abs(numbers) > 0).any())
        own_units = {unit for _, unit in found.values()}
        if len(own_units) != 1 or has_bare or has_unit.sum() < MOSTLY * words.sum():
            continue
        digits = [found[text][0] for text in texts[has_unit]]
        parsed = parse_numbers([pa.chunked_array([digits], pa.string())])
        strays = words.copy()
        numbers[has_unit], strays[has_unit] = parsed.numbers[:, 0], parsed.words[:, 0]
        columns[column], units[column] = (numbers, strays), own_units.pop()
    return table.reread(columns, units=units) if columns else table


def holds_quantities(texts: Texts) -> bool:
    """Whether most cells are a number with something beside it, and so are no names or prose."""
    filled = texts[texts != ""]
    quantities = sum(
        bool(_number_and_unit(text) or BRACKETED.fullmatch(text) or QUALIFIED.fullmatch(text))
        for text in filled
    )
    return bool(quantities > MOSTLY * len(filled))


def have_one_ending(texts: Texts) -> bool:
    """Whether all are a number and the same letters, which may be a unit that is not listed."""
    endings = {match and match["unit"] for match in map(QUANTITY.fullmatch, set(texts) - {""})}
    return len(endings) == 1 and None not in endings


def _number_and_unit(text: str) -> tuple[str, str] | None:
    if not (match := QUANTITY.fullmatch(text)):
        return None
    number = match["number"]
    unit = normalize("NFKC", match["unit"] or match["before"]).lower().removesuffix(".")
    is_measured = bool(match["space"] or re.search(r"[.,]\d", number)) or "/" in unit
    # 12L and 3d are more often a sample and a grade than litres and days.
    is_known = unit in UNITS and (len(unit) > 1 or unit not in "dghlmstw")
    if unit and (is_measured or is_known or DICOM_AGE.fullmatch(text)):
        return number, UNITS.get(unit, unit)
    return None
