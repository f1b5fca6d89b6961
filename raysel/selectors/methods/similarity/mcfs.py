from collections.abc import Sequence

import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.method import Count, PathMethod, Selection, parameters, ranked
from raysel.selectors.methods.lasso.paths import path_scores
from raysel.selectors.methods.similarity.graphs import embedding


@parameters
class MCFSMethod(PathMethod):
    title = "multi-cluster feature selection (MCFS)"
    summary = "multi-cluster selection, without labels"
    citation = (
        "Cai D, Zhang C, He X (2010). Unsupervised feature selection for multi-cluster data. "
        "Proceedings of KDD, 333-342."
    )

    n_clusters: Count = 2
    n_neighbors: Count = 5

    supervised = False
    pairwise = True

    def select_each(self, training: TrainingSet, sizes: Sequence[int]) -> list[Selection]:
        functions = embedding(training, self.n_neighbors, self.n_clusters)
        fits = [path_scores(training.Z, f, sizes, lasso=False) for f in functions]
        return [ranked(scores) for scores in np.max(fits, axis=0)]
