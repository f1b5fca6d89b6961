"""Graphs over rows, shared by the unsupervised selectors."""

from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.lanczos import leading_eigenvectors
from raysel.kernels.neighbours import graph_product, nearest
from raysel.models.training import TrainingSet, once

LEAK = 1e-3  # the share of weight spread over all pairs, which joins a disconnected graph


class Graph(NamedTuple):
    """A symmetric graph A + A', with A holding `weights` at `neighbours`."""

    neighbours: Ints
    weights: Floats
    degrees: Floats

    def times(self, Z: Floats) -> Floats:
        return graph_product(self.neighbours, self.weights, Z)


@once
def squared_distances(training: TrainingSet) -> Floats:
    distances: Floats = training.Z @ training.Z.T
    lengths = distances.diagonal().copy()
    distances *= -2
    distances += lengths
    distances += lengths[:, None]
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
    rows, found = np.arange(len(neighbours))[:, None], neighbours >= 0
    distances = squared_distances(training)[rows, neighbours] * found
    width = max(distances.sum() / max(found.sum(), 1), 1e-6)
    mutual = (neighbours[neighbours] == rows[:, :, None]).any(axis=2)
    weights = np.exp(-np.minimum(distances / (2 * width), 30)) * found / (1 + mutual)
    degrees = graph_product(neighbours, weights, np.ones((len(rows), 1)))[:, 0]
    return Graph(neighbours, weights, np.maximum(degrees, 1e-15))


def smoothness(Z: Floats, WZ: Floats, degrees: Floats) -> Floats:
    """1 - f'Lf / f'Df for each column f, centred by degree, given the graph's product with Z."""
    centring = (degrees @ Z) ** 2 / degrees.sum()
    along = np.einsum("ij,ij->j", Z, WZ) - centring
    spread = np.einsum("i,ij,ij->j", degrees, Z, Z) - centring
    return np.asarray(along / np.maximum(spread, 1e-300))


@once
def embedding(training: TrainingSet, count: int, dimensions: int) -> Floats:
    """The smoothest non-constant functions on the heat graph, as columns of unit variance."""
    graph, n = heat_graph(training, count), len(training.y)
    dimensions = min(dimensions, n - 1)
    leak = LEAK * graph.degrees.mean()
    root = (graph.degrees + leak) ** -0.5
    weights = graph.weights * root[:, None] * root[graph.neighbours]
    leaks = root * np.sqrt(leak / n)
    vectors = leading_eigenvectors(graph.neighbours, weights, leaks, 1 / root, dimensions)
    functions = root[:, None] * vectors
    functions -= functions.mean(axis=0)
    return np.asarray(functions / np.sqrt((functions**2).mean(axis=0)))
