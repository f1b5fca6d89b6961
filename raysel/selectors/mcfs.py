import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.graphs import embedding
from raysel.selectors.lasso import path_scores
from raysel.selectors.method import Count, Method, Selection, parameters, ranked


@parameters
class MCFS(Method):
    """Multi-cluster selection (Cai et al. 2010).

    A column's largest absolute coefficient when LARS fits each of the graph's eigenvectors.
    """

    n_clusters: Count = 2
    n_neighbors: Count = 5

    supervised = False
    pairwise = True

    def select(self, training: TrainingSet) -> Selection:
        functions = embedding(training, self.n_neighbors, self.n_clusters).T.copy()
        fits = [path_scores(training.Z, f, self.size, lasso=False) for f in functions]
        return ranked(np.max(fits, axis=0))
