"""Codes that stand for a missing value, such as -9999."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from raysel.arrays import Flags, Floats
from raysel.data.combine.aligned import AlignedTable
from raysel.data.io.cells import folded, label_number
from raysel.data.io.table import Table
from raysel.data.schema.schema import Column
from raysel.data.wording import some
from raysel.data.words.vocabulary import VOCABULARY
from raysel.errors import InputError

Codes = tuple[float | str, ...]

USUAL_CODES = np.array(VOCABULARY["values"]["missing_codes"], dtype=np.float64)
PLAINEST_CODE = -9999  # this and those below it need no other values to be seen as codes
ENOUGH_VALUES = 8  # to see that a code lies far from the rest
HUGE = 1e100  # squares of much larger numbers overflow


def with_gaps(
    part: AlignedTable,
    asked: Sequence[str],
    columns: Collection[int] | None = None,
    known: Mapping[int, Codes] | None = None,
) -> AlignedTable:
    """The table with its codes made missing, in these columns or else in all but its ids.

    `asked` is --missing, and `known` holds the codes that the columns had in training.
    """
    table, known = part.table, known or {}
    if columns is None:
        columns = set(range(len(table.names))) - part.kinds.keys() - part.matched_on
    codes = dict(_inferred_codes(table, columns))
    for column, own in codes.items():
        if "none" in asked or known.get(column) == ():  # yet no study can use a huge number
            codes[column] = tuple(code for code in own if abs(float(code)) >= HUGE)
    for column, own in [*known.items(), *_asked_codes(part, asked, columns)]:
        codes[column] = tuple(dict.fromkeys((*codes.get(column, ()), *own)))
    if not codes:
        return part

    gaps = {column: _cells_with(table, column, own) for column, own in codes.items()}
    gaps = {column: flags for column, flags in gaps.items() if flags.any()}
    no_words = np.zeros(len(table), dtype=bool)
    changed = {
        at: (np.where(flags, np.nan, table.numbers[:, at]), table.words.get(at, no_words) & ~flags)
        for at, flags in gaps.items()
    }

    def cells(column: int) -> list[object]:
        pairs = zip(table.cells(column), gaps.get(column, no_words), strict=True)
        return [None if is_gap else cell for cell, is_gap in pairs]

    return replace(part, table=table.reread(changed, cells=cells, missing_codes=codes))


def value_notes(columns: Sequence[Column]) -> list[str]:
    """What was done to the cells of these columns, which are in use."""
    coded: dict[float | str, list[str]] = {}
    for column in columns:
        for code in column.missing_codes or ():
            coded.setdefault(code, []).append(column.name)
    notes = [
        f"Read as missing: {str(code).removesuffix('.0')} in {some(names)}."
        for code, names in coded.items()
    ]
    if units := [f"{column.name} ({column.unit})" for column in columns if column.unit]:
        notes.append(f"Read as numbers, without their unit: {some(units)}.")
    return notes


def _asked_codes(
    part: AlignedTable, asked: Sequence[str], columns: Collection[int]
) -> Iterator[tuple[int, Codes]]:
    for item in asked:
        name, _, text = item.rpartition("=")
        if item == "none":
            continue
        if name in ("<", ">"):  # <=0.5
            name, text = "", item
        number = label_number(text)
        for column in part.matching(name) if name else columns:
            if column in columns:
                yield column, (text if number is None else number,)


def _cells_with(table: Table, column: int, codes: Codes) -> Flags:
    found = np.isin(table.numbers[:, column], [code for code in codes if not isinstance(code, str)])
    words = {folded(code) for code in codes if isinstance(code, str)}
    if words and column in table.words:
        found |= np.array([folded(text) in words for text in table.text(column)])
    return found


def _inferred_codes(table: Table, columns: Collection[int]) -> Iterator[tuple[int, Codes]]:
    lowest, highest = np.fmin.reduce(table.numbers), np.fmax.reduce(table.numbers)
    lowest, highest = lowest.astype(np.float64), highest.astype(np.float64)
    suspects = np.isin(lowest, USUAL_CODES) | np.isin(highest, USUAL_CODES)
    suspects |= (lowest <= -HUGE) | (highest >= HUGE)
    # In a table of counts, some column will end at 999 as others end at 996 or 1003.
    ordinary_ends = highest[table.whole & ~suspects]
    for column in np.flatnonzero(suspects).tolist():
        if column not in columns:
            continue
        values = table.numbers[:, column].astype(np.float64)
        values = values[np.isfinite(values)]
        is_huge = np.abs(values) >= HUGE
        if len(set(values[is_huge])) > max(3, len(values) / 2):
            raise InputError(
                f"{table.source}, column {table.names[column]!r}: numbers as large as "
                f"{np.abs(values).max():.1e} cannot be squared. Rescale them, or take logarithms."
            )
        is_usual = np.isin(values, USUAL_CODES)
        rest = values[~is_usual & ~is_huge]
        codes = sorted(set(values[is_huge].tolist()))
        for code, count in zip(*np.unique(values[is_usual], return_counts=True), strict=True):
            is_ordinary = count < 3 and (np.abs(ordinary_ends - code) <= 10).sum() >= 2
            among_words = table.is_text(column) and not len(rest)
            if among_words or (not is_ordinary and _lies_far(code, count, rest)):
                codes.append(float(code))
        if codes:
            yield column, tuple(codes)


def _lies_far(code: float, count: int, rest: Floats) -> bool:
    if len(rest) < ENOUGH_VALUES:
        return code <= PLAINEST_CODE and bool((rest > code / 2).all())
    low, high = float(rest.min()), float(rest.max())
    spread = high - low
    if code == -9:  # as in genotypes; among other negative numbers it is one of them
        return low >= 0 and spread > 0 and (count > 1 or spread < 9)
    if code < 0:
        return low >= 0 or (low > code / 2 and low - code > spread)
    if code == 99 and count < 2:
        return False
    times = 1.5 if count >= 3 and code > 99 else 3
    return spread > 0 and code > times * high and code - high > spread
