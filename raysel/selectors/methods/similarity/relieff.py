import numpy as np

from raysel.arrays import Floats
from raysel.kernels.neighbours import add_differences, add_maxima, maxima_to_manhattan, nearest
from raysel.models.training import TrainingSet
from raysel.selectors.method import CLASSES, Count, Method, Selection, parameters, ranked

STEPS = 720_720  # a column's range in whole steps; 1 to 16 divide it, so coded values stay exact
BLOCK = 1024  # columns whose steps can be summed in 32 bits, and that stay in the cache


@parameters
class ReliefFMethod(Method):
    title = "ReliefF"
    summary = "differences to the nearest hits and misses"
    citation = (
        "Robnik-Sikonja M, Kononenko I (2003). Theoretical and empirical analysis of ReliefF and "
        "RReliefF. Machine Learning 53:23-69."
    )

    n_neighbors: Count = 10

    outcomes = (*CLASSES, "continuous")
    nested = True
    pairwise = True

    def select(self, training: TrainingSet) -> Selection:
        Z = training.Z
        low = Z.min(axis=0)
        reach = np.maximum(Z.max(axis=0) - low, 1e-9)  # a sample of the rows may leave none
        distances = _manhattan(Z, low, reach)
        weigh = self._by_class if training.has_classes else self._by_difference
        return ranked(weigh(training, distances) / reach)

    def _by_difference(self, training: TrainingSet, distances: Floats) -> Floats:
        """A column's differences to neighbours whose outcome differs, less those to the others."""
        target = training.outcome.residuals[:, 0]
        neighbours = np.empty((len(target), self.n_neighbors), dtype=np.int64)
        nearest(distances, training.groups, np.arange(len(target)), neighbours)
        found = neighbours >= 0
        unlike = np.abs(target[:, None] - target[neighbours]) / np.ptp(target) * found
        alike = found - unlike
        weights = unlike / max(unlike.sum(), 1e-12) - alike / max(alike.sum(), 1e-12)
        scores = np.zeros(training.Z.shape[1])
        add_differences(training.Z, neighbours, weights, scores)
        return scores

    def _by_class(self, training: TrainingSet, distances: Floats) -> Floats:
        Z, y = training.Z, training.y
        priors = np.bincount(y) / len(y)
        scores = np.zeros(Z.shape[1])
        for label, prior in enumerate(priors):
            neighbours = np.empty((len(y), self.n_neighbors), dtype=np.int64)
            nearest(distances, training.groups, np.flatnonzero(y == label), neighbours)
            found = neighbours >= 0
            share = np.where(y == label, -1, prior / (1 - priors[y]))
            weights = found * (share / np.maximum(found.sum(axis=1), 1))[:, None]
            add_differences(Z, neighbours, weights, scores)
        return scores / len(y)


def _manhattan(Z: Floats, low: Floats, reach: Floats) -> Floats:
    """Padded to an even number of rows."""
    n, even = len(Z), len(Z) + len(Z) % 2
    sums, scale = np.zeros((even, even)), STEPS / reach
    offset = 0.5 - low * scale
    for start in range(0, Z.shape[1], BLOCK):
        block = slice(start, start + BLOCK)
        steps = np.zeros((even, len(scale[block])), dtype=np.int32)
        np.add(Z[:, block] * scale[block], offset[block], out=steps[:n], casting="unsafe")
        add_maxima(steps, sums)
    maxima_to_manhattan(sums)
    return sums
