"""Columns as trees take them."""

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Singles
from raysel.models.training import TrainingSet
from raysel.preprocessing.ranks import BLOCK, argsort_rows


def tree_columns(training: TrainingSet) -> Singles:
    """A column a row."""
    return np.ascontiguousarray(training.upright().T, dtype=np.float32)


def sorting(values: Singles) -> NDArray[np.uint32]:
    """The order of the rows along each of those."""
    order = np.empty(values.shape, dtype=np.uint32)
    for start in range(0, len(values), BLOCK):
        block = slice(start, start + BLOCK)
        order[block] = argsort_rows(values[block].astype(np.float64))
    return order
