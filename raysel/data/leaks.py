"""What would let a model see its test rows or the answer."""

from collections.abc import Iterable, Sequence

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.data.ids import MAX_LEVELS
from raysel.data.table import Table

SAMPLE_ROWS = 24  # enough to rule out nearly every column before any is read in full


def numbered(keys: Iterable[object]) -> Ints:
    """A number for each key, from 0 in order of appearance. An empty key equals no other."""
    numbers: dict[object, int] = {}
    return np.array(
        [numbers.setdefault(object() if key == "" else key, len(numbers)) for key in keys],
        dtype=np.int64,
    )


def linked(groupings: Sequence[Ints]) -> Ints:
    """Groups in which rows that share any of the groupings stay together."""
    groups = np.arange(len(groupings[0]))
    while True:
        before = groups
        for grouping in groupings:
            lowest = np.full(len(groups), len(groups))
            np.minimum.at(lowest, grouping, groups)
            groups = lowest[grouping]
        if (groups == before).all():
            return numbered(groups.tolist())


def repeated_rows(X: Floats) -> Ints:
    """A number that equal rows share, unless the columns are so coarse that chance explains it."""
    apart = np.arange(len(X))
    if numbered(row.tobytes() for row in X[:, :16]).max() == len(X) - 1:
        return apart
    copies = numbered(hash((row + 0.0).tobytes()) for row in X)
    distinct = np.unique(copies, return_index=True)[1]
    if len(distinct) == 1:
        return apart
    chance_pairs = len(distinct) ** 2 / 2
    for column in X.T:
        shares = np.unique(column[distinct], return_counts=True)[1] / len(distinct)
        chance_pairs *= float(shares @ shares)
        if chance_pairs < 1:
            return copies
    return apart


def gives_outcome(values: Floats, y: Ints) -> bool:
    """Whether a column has a few values, and each occurs in one class only."""
    known = ~np.isnan(values)
    negative, positive = (set(values[known & (y == label)].tolist()) for label in (0, 1))
    few = len(negative) + len(positive) <= min(MAX_LEVELS, known.sum() / 4)
    return bool(negative and positive and few and not negative & positive)


def may_give_outcome(table: Table, rows: Ints, y: Ints) -> Flags:
    """A fast first look at every column, which misses none that `gives_outcome`."""
    columns = np.arange(len(table.names))
    samples = [table.block(rows[y == label][:SAMPLE_ROWS], columns) for label in (0, 1)]
    together = _distinct(np.vstack(samples))
    suspects: Flags = together <= min(MAX_LEVELS, len(rows) / 4)
    suspects[suspects] = together[suspects] == sum(_distinct(s[:, suspects]) for s in samples)
    return suspects


def names_rows(values: Floats, patients: Ints) -> bool:
    """Whether a column, like a visit or a node's site, only tells each patient's rows apart."""
    sizes = np.bincount(patients)
    if (sizes > 1).sum() < 10 or np.isnan(values).any():
        return False
    levels, codes = np.unique(values, return_inverse=True)
    return len(levels) == sizes.max() and len(set(patients * len(levels) + codes)) == len(values)


def may_name_rows(table: Table, rows: Ints, patients: Ints) -> Flags:
    """A fast first look at every column, which misses no code that `names_rows`."""
    suspects: Flags = table.whole & (np.bincount(patients).max() > 1)
    if suspects.any():
        sample = rows[np.argsort(-np.bincount(patients)[patients] * len(rows) + patients)]
        size = np.bincount(patients).max()
        block = table.block(sample[: size + SAMPLE_ROWS], np.flatnonzero(suspects))
        suspects[suspects] = (_distinct(block) == size) & (_distinct(block[:size]) == size)
    return suspects


def _distinct(block: Floats) -> Ints:
    ordered = np.sort(block, axis=0)
    counts: Ints = (ordered[1:] > ordered[:-1]).sum(axis=0) + ~np.isnan(ordered[0])
    return counts
