import numpy as np
from scipy.linalg import blas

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
        Z, groups = training.Z, training.groups
        graph = squared_distances(training) * (-1 / Z.shape[1])
        np.exp(graph, out=graph)
        if np.bincount(groups).max() > 1:
            graph[groups[:, None] == groups] = 0
        np.fill_diagonal(graph, 0)
        by_lower_half = blas.dtrmm(1, graph.T, Z.T, side=1).T
        return ranked(smoothness(Z, by_lower_half, graph @ np.ones(len(Z)) + 1e-300))
