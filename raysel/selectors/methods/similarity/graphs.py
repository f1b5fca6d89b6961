"""Graphs over rows, shared by the unsupervised selectors."""

from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.distances import squared_euclidean
from raysel.kernels.lanczos import leading_eigenvectors
from raysel.kernels.neighbours import heat_weights, nearest
from raysel.models.training import TrainingSet, once
from raysel.preprocessing.ranks import standardise_rows

LEAK = 1e-3  # the share of weight spread over all pairs, which joins a disconnected graph


class Graph(NamedTuple):
    """A symmetric graph A + A', with A holding `weights` at `neighbours`."""

    neighbours: Ints
    weights: Floats
    degrees: Floats

    def scaled(self, factors: Floats) -> Graph:
        """With each row and column multiplied by its factor. The degrees stay as they were."""
        return self._replace(weights=self.weights * factors[:, None] * factors[self.neighbours])


@once
def squared_distances(training: TrainingSet) -> Floats:
    distances = np.empty((len(training.y), len(training.y)))
    squared_euclidean(training.Z, distances)
    return distances


@once
def neighbours_of(training: TrainingSet, count: int) -> Ints:
    neighbours = np.empty((len(training.y), count), dtype=np.int64)
    nearest(squared_distances(training), training.groups, np.arange(len(training.y)), neighbours)
    return neighbours


@once
def heat_graph(training: TrainingSet, count: int) -> Graph:
    """Rows joined to their nearest, by a heat kernel as wide as their mean squared distance."""
    neighbours = neighbours_of(training, count)
    graph = Graph(neighbours, np.empty(neighbours.shape), np.empty(len(neighbours)))
    heat_weights(squared_distances(training), *graph)
    return graph


def smoothness(Z: Floats, AZ: Floats, degrees: Floats) -> Floats:
    """1 - f'Lf / f'Df for each column f, centred by degree, on the graph A + A'. AZ is used up."""
    centring = (degrees @ Z) ** 2 / degrees.sum()
    along = 2 * np.einsum("ij,ij->j", Z, AZ) - centring
    spread = degrees @ np.square(Z, out=AZ) - centring
    return np.asarray(along / np.maximum(spread, 1e-300))


@once
def embedding(training: TrainingSet, count: int, dimensions: int) -> Floats:
    """The smoothest non-constant functions on the heat graph, as rows of unit variance."""
    graph, n = heat_graph(training, count), len(training.y)
    dimensions = min(dimensions, n - 1)
    leak = LEAK * graph.degrees.sum() / n
    root = 1 / np.sqrt(graph.degrees + leak)
    weights, leaks = graph.scaled(root).weights, root * (leak / n) ** 0.5
    functions = root * leading_eigenvectors(graph.neighbours, weights, leaks, 1 / root, dimensions)
    return standardise_rows(functions)
