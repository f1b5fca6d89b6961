"""Finding the patient column by the rows themselves, when no name gives it away."""

from collections.abc import Iterator

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data import ids
from raysel.data.cells import are_dates
from raysel.data.join import Joined
from raysel.data.leaks import numbered
from raysel.data.part import Part

MOST_ROWS_A_PATIENT = 12  # on average; larger groups are sites or categories
MOST_COLUMNS, MOST_PROBES = 256, 400
LEAST_HITS, LEAST_SHARE, TIMES_CHANCE = 8, 0.2, 5


def lookalike_column(joined: Joined) -> tuple[Part, int] | None:
    """The column whose repeated values best mark rows that are each other's nearest neighbours."""
    candidates = [found for part in joined.all_parts for found in _small_groups(part)]
    if not candidates:
        return None
    probes = _spread(len(joined), MOST_PROBES)
    ranks = np.hstack(
        [_ranks(part, [at for own, at, _ in candidates if own is part]) for part in joined.parts]
    )
    if ranks.shape[1] < 3:
        return None
    distances = (ranks**2).sum(axis=1) - 2 * ranks[probes] @ ranks.T
    distances[np.arange(len(probes)), probes] = np.inf
    nearest, found = distances.argmin(axis=1), {}
    for part, column, codes in candidates:
        same = codes[probes, None] == codes
        hits = (codes[nearest] == codes[probes]).sum()
        others = same.sum(axis=1) - 1
        by_chance = others.sum() / (len(codes) - 1)
        if hits < max(LEAST_HITS, LEAST_SHARE * (others > 0).sum(), TIMES_CHANCE * by_chance):
            continue
        if column not in part.table.words:
            # Rows with one voxel count are alike too, but so are those with nearly that count.
            rank = np.unique(part.table.numbers[part.rows, column], return_inverse=True)[1]
            stranger = np.where(same, np.inf, distances).argmin(axis=1)
            if hits < 2 * (np.abs(rank[probes] - rank[stranger]) <= 2).sum():
                continue
        found[part, column] = hits / by_chance
    return max(found, key=found.__getitem__, default=None)


def _small_groups(part: Part) -> Iterator[tuple[Part, int, Ints]]:
    """The columns that repeat as a patient's id would, with a number for each value."""
    table = part.table
    leading = np.flatnonzero(table.whole[: ids.LEADING_COLUMNS]).tolist()
    for column in dict.fromkeys([*table.index_columns, *table.words, *leading]):
        texts = part.text(column)
        filled = texts[texts != ""]
        least = max(ids.MAX_LEVELS, len(filled) / MOST_ROWS_A_PATIENT)
        if (
            least < len(set(filled)) < len(filled) >= 0.8 * len(texts)
            and column not in part.roles
            and ids.may_be_patient(table, column)
            and not are_dates(texts)
        ):
            yield part, column, numbered(texts)


def _ranks(part: Part, without: list[int]) -> Floats:
    table = part.table
    unfit = {*without, *table.words, *part.kinds, *part.roles}
    measured = np.flatnonzero(~part.row_numbers)
    measured = measured[~np.isin(measured, list(unfit))]
    block = table.block(part.rows, measured[_spread(len(measured), MOST_COLUMNS)])
    rising = np.sort(block, axis=0).T
    ranks = [np.searchsorted(own, values) for own, values in zip(rising, block.T, strict=True)]
    return np.array(ranks, dtype=np.float64).reshape(-1, len(block)).T


def _spread(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)
