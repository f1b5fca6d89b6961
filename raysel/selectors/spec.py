import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.graphs import smoothness, squared_distances
from raysel.selectors.method import Method, Selection, ranked


class SPEC(Method):
    """One minus the second criterion of Zhao and Liu (2007), on the dense graph exp(-d^2 / p)."""

    supervised = False
    nested = True
    pairwise = True

    def select(self, training: TrainingSet) -> Selection:
        graph = squared_distances(training) / -training.Z.shape[1]
        np.exp(graph, out=graph)
        graph[training.groups[:, None] == training.groups] = 0
        return ranked(smoothness(training.Z, graph @ training.Z, graph.sum(axis=1) + 1e-300))
