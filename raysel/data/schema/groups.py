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


def repeated_rows(X: Floats) -> Ints:
    """A number that equal rows share, unless the columns are so coarse that chance explains it."""
    apart = np.arange(len(X))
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


def spread(count: int, most: int) -> Ints:
    """Up to `most` places out of `count`, evenly apart."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def midranks(values: Floats) -> Floats:
    rising = np.sort(values)
    return (np.searchsorted(rising, values) + np.searchsorted(rising, values, "right")) / 2


def distinct_counts(block: Floats) -> Ints:
    """How many different numbers each column holds."""
    ordered = np.sort(block, axis=0)
    counts: Ints = (ordered[1:] > ordered[:-1]).sum(axis=0) + ~np.isnan(ordered[0])
    return counts
