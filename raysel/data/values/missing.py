"""Codes that stand for a missing value, such as -9999."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from raysel.arrays import Flags, Floats
from raysel.data.combine.aligned import AlignedTable
from raysel.data.encoding import MissingCodes
from raysel.data.findings import Code, found
from raysel.data.io.cells import folded, label_number
from raysel.data.io.table import Table
from raysel.data.words.vocabulary import VOCABULARY
from raysel.errors import InputError

USUAL_CODES = np.array(VOCABULARY["values"]["missing_codes"], dtype=np.float64)
PLAINEST_CODE = -9999  # this and those below it need no other values to be seen as codes
ENOUGH_VALUES = 8  # to see that a code lies far from the rest
HUGE = 1e100  # squares of much larger numbers overflow
OFTEN = 3  # times in a column
NEAR = 10  # as other columns of counts end at 996 or 1003
FAR_IF_OFTEN, FAR = 1.5, 3  # times the highest other value
TAIL_GAP = 1.5  # standard deviations of the logarithms, within which a long tail reaches a cap


def asked_codes(
    aligned: AlignedTable, asked: Sequence[str], columns: Collection[int]
) -> Iterator[tuple[int, MissingCodes]]:
    """What --missing names for these columns."""
    for item in asked:
        name, text = column_and_code(item)
        number = label_number(text)
        for column in aligned.matching(name) if name else columns:
            if column in columns and item != "none":
                yield column, (text if number is None else number,)


def column_and_code(item: str) -> tuple[str, str]:
    name, _, code = item.rpartition("=")
    return ("", item) if name in ("<", ">") else (name, code)  # <=0.5


def huge_codes(table: Table, columns: Collection[int]) -> Iterator[tuple[int, MissingCodes]]:
    """No study can use such numbers, whatever --missing says."""
    is_huge = (table.profile.lowest <= -HUGE) | (table.profile.highest >= HUGE)
    for column in filter(columns.__contains__, np.flatnonzero(is_huge).tolist()):
        values = table.profile[column].numbers
        codes = sorted(set(values[np.abs(values) >= HUGE].tolist()))
        if len(codes) > max(OFTEN, len(values) / 2):
            raise InputError(
                f"{table.source}, column {table.names[column]!r}: numbers as large as "
                f"{np.abs(values).max():.1e} cannot be squared. Rescale them, or take logarithms."
            )
        if codes:
            yield column, tuple(codes)


def outlying_codes(table: Table, columns: Collection[int]) -> Iterator[tuple[int, float, bool]]:
    """Each usual code that lies far from the rest of its column, and whether it may be a cap."""
    lowest, highest = table.profile.lowest, table.profile.highest
    suspects = np.isin(lowest, USUAL_CODES) | np.isin(highest, USUAL_CODES)
    suspects |= (lowest <= -HUGE) | (highest >= HUGE)
    ordinary_ends = highest[table.profile.whole & ~suspects]
    for column in filter(columns.__contains__, np.flatnonzero(suspects).tolist()):
        values = table.profile[column].numbers
        is_usual = np.isin(values, USUAL_CODES)
        rest = values[~is_usual & (np.abs(values) < HUGE)]
        for code, count in zip(*np.unique(values[is_usual], return_counts=True), strict=True):
            is_ordinary = count < OFTEN and (np.abs(ordinary_ends - code) <= NEAR).sum() > 1
            among_words = table.profile[column].is_text and not len(rest)
            if among_words or (not is_ordinary and _lies_far(code, count, rest)):
                yield column, float(code), _ends_a_long_tail(code, rest)


def with_gaps(aligned: AlignedTable, codes: Mapping[int, MissingCodes]) -> AlignedTable:
    """The table with these codes made missing, and kept in their columns' codings."""
    if not codes:
        return aligned
    table, remarks = aligned.table, dict(aligned.remarks)
    gaps: dict[int, Flags] = {}
    for column, column_codes in codes.items():
        for code in column_codes:
            if (cells_with_code := _cells_with(table, column, code)).any():
                gaps[column] = gaps.get(column, False) | cells_with_code
                remark = found(Code.MISSING_CODE, written=str(code).removesuffix(".0"))
                remarks[column] = (*remarks.get(column, ()), remark)
    no_words = np.zeros(len(table), dtype=bool)
    changed = {
        at: (np.where(flags, np.nan, table.numbers[:, at]), table.words.get(at, no_words) & ~flags)
        for at, flags in gaps.items()
    }

    def cells(column: int) -> list[object]:
        pairs = zip(table.cells(column), gaps.get(column, no_words), strict=True)
        return [None if is_gap else cell for cell, is_gap in pairs]

    codings = dict(table.codings)
    for column, column_codes in codes.items():
        earlier = table.coding(column).missing_codes or ()
        codings[column] = table.coding(column)._replace(missing_codes=(*earlier, *column_codes))
    return replace(
        aligned, table=table.reread(changed, cells=cells, codings=codings), remarks=remarks
    )


def _cells_with(table: Table, column: int, code: float | str) -> Flags:
    if not isinstance(code, str):
        return np.asarray(table.numbers[:, column] == code)
    if column not in table.words:
        return np.zeros(len(table), dtype=bool)
    return np.array([folded(text) == folded(code) for text in table.text(column)])


def _lies_far(code: float, count: int, rest: Floats) -> bool:
    if len(rest) < ENOUGH_VALUES:
        return code <= PLAINEST_CODE and bool((rest > code / 2).all())
    low, high = float(rest.min()), float(rest.max())
    spread = high - low
    if code == -9:  # as in genotypes; among other negative numbers it is one of them
        return low >= 0 and spread > 0 and (count > 1 or spread < -code)
    if code < 0:
        return low >= 0 or (low > code / 2 and low - code > spread)
    if code == 99 and count == 1:
        return False
    times = FAR_IF_OFTEN if count >= OFTEN and code > 99 else FAR
    return spread > 0 and code > times * high and code - high > spread


def _ends_a_long_tail(code: float, rest: Floats) -> bool:
    if code < 0 or (rest < 0).any() or len(set(rest)) < 2 * ENOUGH_VALUES:
        return False
    logarithms = np.log(rest[rest > 0])
    # From the upper half: times and counts reach far down, which says nothing of their top.
    upper_spread = np.diff(np.quantile(logarithms, [0.5, 0.84]))[0]
    return bool(np.log(code) - logarithms.max() < TAIL_GAP * upper_spread)
