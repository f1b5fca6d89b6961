"""Random forests that cut each column at its quantiles. Only their importances are kept."""

from math import isqrt

import numpy as np

from raysel.arrays import Floats
from raysel.kernels.binned_forest import MOST_BINS, Bins, grow_forest
from raysel.models.training import TrainingSet
from raysel.outcomes.base import Outcome
from raysel.preprocessing.ranks import BLOCK, ranked_blocks
from raysel.selectors.methods.forests.forest import tree_columns

FEWEST_BINS, ROWS_A_BIN = 64, 4


def bin_count(n: int) -> int:
    return min(max(n // ROWS_A_BIN, FEWEST_BINS), MOST_BINS, n)


def binned_columns(training: TrainingSet) -> Bins:
    """A column a row. Bins hold equally many rows, except that equal values share one."""
    values, n = tree_columns(training), len(training.y)
    by_half_rank = np.arange(2.0 * n - 1) * bin_count(n) // (2 * n)
    bins = np.empty(values.shape, dtype=np.uint8)
    for start in range(0, len(values), BLOCK):
        block = slice(start, start + BLOCK)
        _, bins[block] = next(ranked_blocks(values[block].astype(np.float64).T, by_half_rank))
    return bins


class RandomForest:
    def __init__(
        self, outcome: Outcome, trees: int, depth: int, random: np.random.Generator
    ) -> None:
        targets = outcome.tree_targets()
        self.targets = targets / max(np.ptp(targets), 1e-300)
        self.weights = outcome.balanced(np.ones(len(outcome)))
        self.trees, self.depth, self.random = trees, depth, random

    def importances(self, bins: Bins) -> Floats:
        """Each column's mean share of a tree's gains, in a new forest."""
        d, n = bins.shape
        samples = self.random.integers(n, size=(self.trees, n))
        seed, shares = int(self.random.integers(2**62)), np.zeros(d)
        rows = self.targets, self.weights, samples
        grow_forest(bins, bin_count(n), *rows, isqrt(d), self.depth, seed, shares)
        return np.asarray(shares / max(shares.sum(), 1e-300))
