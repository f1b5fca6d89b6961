"""Rows that are exact copies of each other, where strangers could not be equal by chance."""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.patients.groups import equal_pairs, numbered
from raysel.data.sampling import are_calls, distinct_counts, spread

CHANCE = 0.01  # the copies that chance may give, for each one found
FILLING = 4  # times as common as its column's average value
SAMPLE, PROBES = 1000, 30  # rows or columns; rows that are compared with all of those
FEWEST_DIFFERENCES, LEAST_SHARE_DIFFERENT = 100, 0.1  # between any two strangers' calls


def repeated_rows(X: Floats) -> Ints:
    """A number that copies share."""
    copies = numbered(hash((row + 0.0).tobytes()) for row in X)
    distinct, apart = copies.max() + 1, np.arange(len(X))
    if not 1 < distinct < len(X):
        return apart
    if are_calls(X):
        by_chance = 2 * distinct < len(X) or not _are_all_far_apart(X)
    else:
        by_chance = _could_collide(X, copies)
    if by_chance:
        return apart
    sample = X[:, spread(X.shape[1], SAMPLE)]
    usual_ties = len(X) / distinct_counts(sample).clip(1)
    for copy in np.flatnonzero(np.bincount(copies) > 1):
        rows = np.flatnonzero(copies == copy)
        if _say_too_little(sample, rows, usual_ties):
            copies[rows] = len(X) + rows
    return numbered(copies.tolist())


def _could_collide(X: Floats, copies: Ints) -> bool:
    """Whether the columns are too few and coarse."""
    pairs = expected = len(X) * (len(X) - 1) / 2
    found = equal_pairs(copies)
    for column in X.T:
        expected *= equal_pairs(column) / pairs
        if expected < CHANCE * found:
            return False
    return True


def _say_too_little(X: Floats, rows: Ints, usual_ties: Floats) -> bool:
    """Whether these equal rows hold little but gaps, or what stands in for a gap.

    Gaps come together, and so do the zeros or medians that fill them. So a value is no evidence
    if it is 0, or if it ties others too in a column where ties are otherwise rare.
    """
    values = X[rows[0]]
    ties = (values == X).sum(axis=0)
    others = ties - len(rows)
    is_filling = (values == 0) | ((others > 0) & (ties > FILLING * usual_ties))
    telling = ~np.isnan(values) & ~is_filling
    chance = np.log((others[telling] + 1) / len(X)).sum()
    return bool(chance + np.log(len(X)) > np.log(CHANCE))


def _are_all_far_apart(X: Floats) -> bool:
    """Not so where columns go together, as linked genotypes do. There strangers can be equal."""
    X = np.nan_to_num(X[:, spread(X.shape[1], SAMPLE)][spread(len(X), SAMPLE)], nan=np.inf)
    differences = np.array([(X[row] != X).sum(axis=1) for row in spread(len(X), PROBES)])
    differences = differences[differences > 0]
    least = max(FEWEST_DIFFERENCES, LEAST_SHARE_DIFFERENT * X.shape[1])
    return bool(len(differences) and differences.min() >= least)
