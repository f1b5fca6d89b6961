"""Values outside an assay's range, such as <0.6 or ND. They are low or high, and not unknown."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from raysel.arrays import Floats
from raysel.data.combine.aligned import AlignedTable
from raysel.data.encoding import MissingCodes
from raysel.data.findings import Code, found
from raysel.data.io.cells import parse_texts
from raysel.data.io.table import Table
from raysel.data.values.spellings import Limit, Side, limit_of, number_and_unit

StandIns = Mapping[str, float]  # by side, for the cells that give no number

CODES: dict[Side, Code] = {"below": Code.BELOW_LIMIT, "above": Code.ABOVE_LIMIT}
FEWEST_VALUES = 8  # different ones; fewer are a grade or a stage, which has no detection limit
PLAINLY = 3.0  # log likelihood ratio
WIDE_RANGE = 5  # highest over lowest, as concentrations have and ages or weights do not
PERCENT = 100
CYCLES = (5, 50)  # of a qPCR run


def doubtful_gaps(
    table: Table, columns: Collection[int], known: Mapping[int, StandIns]
) -> Iterator[tuple[int, MissingCodes]]:
    """Words such as ND, in the columns where they mean "not done" and not "not detected"."""
    for column in sorted(table.words.keys() & columns):
        if table.profile[column].is_text and column not in known:
            continue
        limits = _limits(table, column)
        for side in {limit.side for limit in limits.values() if limit and limit.is_doubtful}:
            words = [text for text, limit in limits.items() if limit and limit.side == side]
            doubtful = [text for text in words if limits[text] == Limit(side, is_doubtful=True)]
            if column in known:
                is_limit = side in known[column]
            else:
                counts = (int(np.isin(table.text(column), t).sum()) for t in (doubtful, words))
                is_limit = _is_cut_off(table.profile[column].numbers, side, *counts)
            if not is_limit:
                yield column, tuple(doubtful)


def with_limits(
    aligned: AlignedTable, columns: Collection[int], known: Mapping[int, StandIns]
) -> AlignedTable:
    """<x becomes half of x, and >x becomes x. `known` columns get no new stand-ins."""
    table, changed = aligned.table, {}
    codings, remarks = dict(table.codings), dict(aligned.remarks)
    for column in sorted(table.words.keys() & columns):
        profile = table.profile[column]
        if profile.is_text and column not in known:
            continue
        if not (limits := {text: limit for text, limit in _limits(table, column).items() if limit}):
            continue
        values = _stated_values(table, column, limits)
        stand_ins = dict(table.coding(column).detection_limits or known.get(column, {}))
        for side in sorted({limit.side for limit in limits.values()}):
            words = [text for text, limit in limits.items() if limit.side == side]
            if column not in known and len(profile.numbers):
                stated = [values[text] for text in words if text in values]
                stand_ins[side] = _stand_in(side, stated, profile.numbers)
            if side in stand_ins:
                values |= {text: stand_ins[side] for text in words if not limits[text].number}
            remark = found(CODES[side], written=tuple(words))
            remarks[column] = (*remarks.get(column, ()), remark)
        if column not in known:
            doubtful = [text for text, limit in limits.items() if limit.is_doubtful]
            remarks[column] += tuple(found(Code.GUESSED_LIMIT, written=text) for text in doubtful)
        read = np.array([values.get(text, np.nan) for text in profile.texts])
        numbers = np.where(np.isnan(read), table.numbers[:, column], read)
        changed[column] = numbers, table.words[column] & np.isnan(read)
        codings[column] = table.coding(column)._replace(detection_limits=stand_ins)
    if not changed:
        return aligned
    return replace(aligned, table=table.reread(changed, codings=codings), remarks=remarks)


def _limits(table: Table, column: int) -> dict[str, Limit | None]:
    words = set(table.text(column)[table.words[column]]) - {""}
    return {text: limit_of(text) for text in sorted(words)}


def _stated_values(table: Table, column: int, limits: Mapping[str, Limit]) -> dict[str, float]:
    unit = table.coding(column).unit
    written: dict[str, str] = {}
    for text, limit in limits.items():
        if limit.number:
            number, its_unit = number_and_unit(limit.number) or (limit.number, unit)
            written |= {text: number} if its_unit == unit or unit is None else {}
    if not written:
        return {}
    # The column's other cells show what a comma means.
    others = table.text(column)[~table.words[column]]
    numbers = parse_texts([*written.values(), *others]).numbers[: len(written), 0]
    return {
        text: _beyond(limits[text].side, float(number))
        for text, number in zip(written, numbers, strict=True)
        if not np.isnan(number)
    }


def _stand_in(side: Side, stated: list[float], numbers: Floats) -> float:
    if side == "below":
        return min(stated) if stated else _beyond(side, float(numbers.min()))
    return max(stated) if stated else float(numbers.max())


def _beyond(side: Side, limit: float) -> float:
    return limit / 2 if side == "below" and limit > 0 else limit


def _is_cut_off(numbers: Floats, side: Side, doubtful: int, outside: int) -> bool:
    """Whether the numbers lack their end on this side, as if the `doubtful` cells lay there."""
    if len(set(numbers)) < FEWEST_VALUES:
        return False
    if side == "below" and numbers.max() <= PERCENT and not (numbers % 1).any():
        return False  # a score or a share, such as Ki-67
    sign = 1 if side == "below" else -1
    scales = [numbers, np.log(numbers)] if numbers.min() > 0 else [numbers]

    def misfit(cut_off: int) -> float:
        ranks = cut_off + np.arange(len(numbers)) + 0.5
        scores = ndtri(ranks / (cut_off + len(numbers)))
        fit = max(np.corrcoef(np.sort(sign * values), scores)[0, 1] for values in scales)
        return float(np.log1p(1e-9 - fit**2))

    # Neighbours in order have nearly the same residual, so far fewer than all values count.
    evidence = np.sqrt(len(numbers)) / 2 * (misfit(outside - doubtful) - misfit(outside))
    if side == "below":
        is_assay = numbers.min() >= 0 and numbers.max() >= WIDE_RANGE * numbers.min()
    else:
        is_assay = CYCLES[0] <= numbers.min() and numbers.max() <= CYCLES[1]
    is_likely = is_assay and doubtful == outside
    return bool(evidence > (-PLAINLY if is_likely else PLAINLY))
