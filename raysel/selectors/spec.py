import numpy as np

from raysel.selectors.graphs import smoothness, squared_distances
from raysel.selectors.method import Method, Selection, ranked
from raysel.selectors.sample import Sample


class SPEC(Method):
    """One minus the second criterion of Zhao and Liu (2007), on the dense graph exp(-d^2 / p)."""

    supervised = False

    def select(self, sample: Sample) -> Selection:
        graph = squared_distances(sample) / -sample.Z.shape[1]
        np.exp(graph, out=graph)
        graph[sample.groups[:, None] == sample.groups] = 0
        return ranked(smoothness(sample.Z, graph @ sample.Z, graph.sum(axis=1) + 1e-300))
