"""Choices of columns. Several make one matrix, with a row for each, padded with -1."""

from collections.abc import Sequence

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.jit import INT, INT_MATRIX, OUT_INT_MATRIX, OUT_INTS, VECTOR, kernel


def padded(subsets: Sequence[Ints | list[int]]) -> Ints:
    matrix = np.full((len(subsets), max(map(len, subsets))), -1)
    for row, subset in enumerate(subsets):
        matrix[row, : len(subset)] = subset
    return matrix


def unpadded(subset: Ints) -> Ints:
    return np.asarray(subset[subset >= 0])


@kernel(INT_MATRIX, OUT_INT_MATRIX)
def renumber(subsets: Ints, places: Ints) -> Ints:
    """The columns that occur, as they first do. `places` become the subsets' places among them."""
    count, last = 0, 0
    for row in range(len(subsets)):
        for column in subsets[row]:
            last = max(last, column)
    columns, place_of = np.empty(subsets.size, np.int64), np.zeros(last + 1, np.int64)
    for row in range(len(subsets)):
        for at, column in enumerate(subsets[row]):
            if column >= 0 and not place_of[column]:
                columns[count], place_of[column] = column, count + 1
                count += 1
            places[row, at] = place_of[column] - 1 if column >= 0 else -1
    return columns[:count]


@kernel(VECTOR, INT, OUT_INTS)
def falling_keys(values: Floats, bits: int, keys: Ints) -> None:
    """Keys that sort as the values fall, to 10 decimals, with their places in their last bits."""
    most = 2.0 ** (61 - bits)
    for j in range(len(values)):
        steps = np.rint(values[j] * -1e10)
        steps = 2 * most if np.isnan(steps) else min(max(steps, -most), most)
        keys[j] = np.int64(steps) << bits | j
