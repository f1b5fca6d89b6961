"""Whether patient 1 of one file or hospital is patient 1 of another."""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto

import numpy as np

from raysel.arrays import Ints
from raysel.data.combine.aligned import AlignedTable
from raysel.data.io.cells import Texts, label_number
from raysel.data.numbering import counts_from_one
from raysel.data.patients.groups import numbered
from raysel.data.patients.similarity import measured_ranks
from raysel.data.profile import are_few
from raysel.data.sampling import midranks

SERIAL = re.compile(r"(\D*)(\d{1,9})")
FEWEST_PAIRS = 20  # fewer outcomes may agree, or disagree, by chance
FEWEST_TO_COMPARE = 8
PLAINLY_ALIKE, NOT_ALIKE = 4, 2.5  # standard deviations above wrong pairings
MOST_SHIFTS, NEAR_SHIFTS = 40, 3


class Namesakes(Enum):
    SAME_PEOPLE = auto()
    STRANGERS = auto()
    UNCLEAR = auto()


def are_serial(ids: Texts) -> bool:
    """Whether they are 1, 2, 3 or P001, P002, P003, as any hospital might number its own."""
    matches = [SERIAL.fullmatch(key) for key in set(ids) - {""}]
    numbers = [float(match[2]) for match in matches if match]
    prefixes = {match[1] if match else None for match in matches}
    return len(prefixes) == 1 and None not in prefixes and counts_from_one(np.array(numbers))


def namesakes(
    ids: Texts, scopes: Texts, outcomes: Texts, tables: Sequence[AlignedTable]
) -> Namesakes:
    """Whether rows of one id in different scopes agree more than rows of different ids do."""
    left, right = _pairs(ids, scopes)
    if len(left) < FEWEST_TO_COMPARE:
        return Namesakes.UNCLEAR
    ranks = measured_ranks(tables, ())
    for scope in set(scopes):
        ranks[scopes == scope] -= ranks[scopes == scope].mean(axis=0)
    likeness = _above_chance(lambda rows: float((ranks[left] * ranks[rows]).sum()), right)
    if len(left) < FEWEST_PAIRS:
        return Namesakes.SAME_PEOPLE if likeness > PLAINLY_ALIKE else Namesakes.UNCLEAR
    agreement = _outcomes_agree(outcomes, left, right)
    if max(likeness, agreement) > PLAINLY_ALIKE:
        return Namesakes.SAME_PEOPLE
    return Namesakes.STRANGERS if max(likeness, agreement) < NOT_ALIKE else Namesakes.UNCLEAR


def _outcomes_agree(outcomes: Texts, left: Ints, right: Ints) -> float:
    codes, numbers = numbered(outcomes), np.array(list(map(label_number, outcomes)), np.float64)
    if np.isnan(numbers).mean() > 0.5 or are_few(len(set(outcomes)), len(outcomes)):
        return _above_chance(lambda rows: float((codes[left] == codes[rows]).sum()), right, 1)
    ranks = midranks(np.nan_to_num(numbers, nan=np.nanmedian(numbers)))
    return _above_chance(lambda rows: float(ranks[left] @ ranks[rows]), right)


def _pairs(ids: Texts, scopes: Texts) -> tuple[Ints, Ints]:
    """Each id's first row in a scope, beside its first row in the scope before."""
    latest: dict[str, int] = {}
    seen, pairs = set(), []
    for row, (key, scope) in enumerate(zip(ids, scopes, strict=True)):
        if key and (key, scope) not in seen:
            seen.add((key, scope))
            if key in latest:
                pairs.append((latest[key], row))
            latest[key] = row
    left, right = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return left, right


def _above_chance(
    agreement: Callable[[Ints], float], rows: Ints, least_spread: float = 1e-9
) -> float:
    """Wrong pairings are shifts of the right one. In sorted files the nearest agree as well."""
    shifts = range(1, min(len(rows), MOST_SHIFTS + 1))
    wrong = np.array([agreement(np.roll(rows, shift)) for shift in shifts])
    chance = max(wrong.mean(), wrong[:NEAR_SHIFTS].mean())
    return float((agreement(rows) - chance) / max(wrong.std(), least_spread))
