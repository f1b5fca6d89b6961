import numpy as np

from raysel.arrays import Floats
from raysel.kernels.neighbours import add_differences, add_maxima, maxima_to_manhattan, nearest
from raysel.selectors.method import Count, Method, Selection, parameters, ranked
from raysel.selectors.sample import Sample

STEPS = 720_720  # a column's range in whole steps; 1 to 16 divide it, so coded values stay exact
BLOCK = 1024  # columns whose steps can be summed in 32 bits, and that stay in the cache


@parameters
class ReliefF(Method):
    """How much more a column differs to each row's nearest misses than to its nearest hits.

    Distances are Manhattan, on columns scaled by their range. A small class gives what it has.
    """

    n_neighbors: Count = 10

    multiclass = True

    def select(self, sample: Sample) -> Selection:
        Z, y = sample.Z, sample.y
        low = Z.min(axis=0)
        reach = Z.max(axis=0) - low
        distances = _manhattan(Z, low, reach)
        priors = np.bincount(y) / len(y)
        scores = np.zeros(Z.shape[1])
        for label, prior in enumerate(priors):
            neighbours = np.empty((len(y), self.n_neighbors), dtype=np.int64)
            nearest(distances, sample.groups, np.flatnonzero(y == label), neighbours)
            found = neighbours >= 0
            share = np.where(y == label, -1, prior / (1 - priors[y]))
            weights = found * (share / np.maximum(found.sum(axis=1), 1))[:, None]
            add_differences(Z, neighbours, weights, scores)
        return ranked(scores / (reach * len(y)))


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
