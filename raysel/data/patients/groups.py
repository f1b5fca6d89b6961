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
    """A number that equal rows share, unless strangers could well be equal."""
    copies = numbered(hash((row + 0.0).tobytes()) for row in X)
    distinct = copies.max() + 1
    if not 1 < distinct < len(X):
        return np.arange(len(X))
    if are_calls(X):
        by_chance = 2 * distinct < len(X) or not _are_all_far_apart(X)
    else:
        by_chance = _could_collide(X, copies)
    return np.arange(len(X)) if by_chance else copies


def _could_collide(X: Floats, copies: Ints) -> bool:
    """Whether the columns are so few and coarse that chance gives a hundredth as many copies."""
    pairs = expected = len(X) * (len(X) - 1) / 2
    found = _equal_pairs(copies)
    for column in X.T:
        expected *= _equal_pairs(column) / pairs
        if expected < found / 100:
            return False
    return True


def _equal_pairs(values: Floats | Ints) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1)) / 2


def are_calls(X: Floats) -> bool:
    """Whether no column has over three values, as with genotypes or symptoms."""
    return bool(distinct_counts(X[spread(len(X), 200)]).max() <= 3)


def _are_all_far_apart(X: Floats) -> bool:
    """Not so where columns go together, as linked genotypes do. There strangers can be equal."""
    X = np.nan_to_num(X[:, spread(X.shape[1], 1000)][spread(len(X), 1000)], nan=np.inf)
    differences = np.array([(X[row] != X).sum(axis=1) for row in spread(len(X), 30)])
    differences = differences[differences > 0]
    return bool(len(differences) and differences.min() >= max(100, X.shape[1] / 10))


def spread(count: int, most: int) -> Ints:
    """Up to `most` places out of `count`, evenly apart."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def midranks(values: Floats) -> Floats:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - counts / 2)[places]
    return ranks


def distinct_counts(block: Floats) -> Ints:
    """How many different numbers each column holds."""
    ordered = np.sort(block, axis=0)
    counts: Ints = (ordered[1:] > ordered[:-1]).sum(axis=0) + ~np.isnan(ordered[0])
    return counts
