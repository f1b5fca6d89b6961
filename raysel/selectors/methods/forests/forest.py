"""Forests, of which only the importances are kept."""

from collections.abc import Iterable
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Floats, Singles
from raysel.kernels.trees import grow_tree
from raysel.models.training import TrainingSet
from raysel.outcomes.base import Outcome
from raysel.preprocessing.ranks import BLOCK, argsort_rows
from raysel.selectors.methods.targets import row_weights, tree_targets

UNSORTED = np.empty((0, 0), dtype=np.uint32)
ANY_DEPTH = -1


def tree_columns(training: TrainingSet) -> Singles:
    """A column a row, as trees take them."""
    return np.ascontiguousarray(training.upright().T, dtype=np.float32)


def sorting(values: Singles) -> NDArray[np.uint32]:
    """The order of the rows along each of those."""
    order = np.empty(values.shape, dtype=np.uint32)
    for start in range(0, len(values), BLOCK):
        block = slice(start, start + BLOCK)
        order[block] = argsort_rows(values[block].astype(np.float64))
    return order


def importances(
    values: Singles,
    order: NDArray[np.uint32],
    outcome: Outcome,
    draws: Iterable[Floats],
    depth: int,
    random: np.random.Generator,
) -> Floats:
    """Each column's mean share of a tree's gains. A draw says how often each row is in one tree."""
    targets, weights = tree_targets(outcome), row_weights(outcome, np.ones(len(outcome)))
    columns, fitted, total = np.arange(len(values)), np.empty(targets.shape), np.zeros(len(values))
    tried = isqrt(len(values))
    for counts in draws:
        gains, seed = np.zeros(len(values)), int(random.random() * 2**31)
        grow_tree(
            values, order, targets, weights * counts, columns, tried, depth, seed, gains, fitted
        )
        total += gains / max(gains.sum(), 1e-300)
    return np.asarray(total / max(total.sum(), 1e-300))
