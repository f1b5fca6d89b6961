import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.kernels.distances import add_maxima, maxima_to_manhattan, whole_steps
from raysel.kernels.neighbours import add_differences, nearest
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
        scores = np.zeros(Z.shape[1])
        add_differences(Z, *weigh(training, distances), scores)
        return ranked(scores / reach)

    def _by_difference(self, training: TrainingSet, distances: Floats) -> tuple[Ints, Floats]:
        """A column's differences to neighbours whose outcome differs, less those to the others."""
        target = training.outcome.residuals[:, 0]
        neighbours, found = self._nearest(training, distances, np.arange(len(target)))
        unlike = np.abs(target[:, None] - target[neighbours]) / np.ptp(target)
        alike = found - unlike
        return neighbours, unlike / max(unlike.sum(), 1e-12) - alike / max(alike.sum(), 1e-12)

    def _by_class(self, training: TrainingSet, distances: Floats) -> tuple[Ints, Floats]:
        y, neighbours, weights = training.y, [], []
        priors = np.bincount(y) / len(y)
        for label, prior in enumerate(priors):
            near, found = self._nearest(training, distances, np.flatnonzero(y == label))
            share = np.where(y == label, -1, prior / (1 - priors[y])) / len(y)
            neighbours.append(near)
            weights.append(found * (share / np.maximum(found.sum(axis=1), 1))[:, None])
        return np.concatenate(neighbours, axis=1), np.concatenate(weights, axis=1)

    def _nearest(self, training: TrainingSet, distances: Floats, among: Ints) -> tuple[Ints, Flags]:
        neighbours = np.empty((len(training.y), self.n_neighbors), dtype=np.int64)
        nearest(distances, training.groups, among, neighbours)
        return neighbours, neighbours != np.arange(len(neighbours))[:, None]


def _manhattan(Z: Floats, low: Floats, reach: Floats) -> Floats:
    """Padded to a multiple of four rows."""
    padded = len(Z) + -len(Z) % 4
    sums, scale = np.zeros((padded, padded)), STEPS / reach
    offset = 0.5 - low * scale
    for start in range(0, Z.shape[1], BLOCK):
        block = slice(start, start + BLOCK)
        # A whole number of SIMD vectors leaves no column to a slow last loop.
        steps = np.zeros((padded, -(-len(scale[block]) // 32) * 32), dtype=np.int32)
        whole_steps(Z, start, scale[block], offset[block], steps)
        add_maxima(steps, sums)
    maxima_to_manhattan(sums)
    return sums
