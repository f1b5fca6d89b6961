import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.method import Method, Selection, ranked
from raysel.selectors.methods.similarity.graphs import smoothness, squared_distances


class SPECMethod(Method):
    title = "spectral feature selection (SPEC)"
    summary = "smoothness on a dense graph, without labels"
    citation = (
        "Zhao Z, Liu H (2007). Spectral feature selection for supervised and unsupervised "
        "learning. Proceedings of ICML, 1151-1157."
    )

    supervised = False
    nested = True
    pairwise = True

    def select(self, training: TrainingSet) -> Selection:
        graph = squared_distances(training) / -training.Z.shape[1]
        np.exp(graph, out=graph)
        graph[training.groups[:, None] == training.groups] = 0
        return ranked(smoothness(training.Z, graph @ training.Z, graph.sum(axis=1) + 1e-300))
