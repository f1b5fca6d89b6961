"""Groups of rows, as a number for each row."""

from collections.abc import Iterable, Sequence

import numpy as np

from raysel.arrays import Floats, Ints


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


def crossed(first: Ints, second: Ints) -> Ints:
    """Groups of the rows that share both groupings."""
    return numbered(zip(first.tolist(), second.tolist(), strict=True))


def equal_pairs(values: Ints | Floats) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1)) / 2
