import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.method import Share, parameters
from raysel.selectors.methods.sparse.solver import Penalty, SparseMethod
from raysel.selectors.methods.sparse.structure import Structure, edges_of


@parameters
class GraphFSMethod(SparseMethod):
    title = "graph OSCAR (GOSCAR)"
    summary = "LASSO that gives linked features equal weights"
    citation = (
        "Yang S, Yuan L, Lai YC, Shen X, Wonka P, Ye J (2012). Feature grouping and selection "
        "over an undirected graph. Proceedings of KDD, 922-930."
    )

    structure: Structure = "auto"
    structure_share: Share = 0.2

    def penalty_for(self, training: TrainingSet, strength: float) -> Penalty:
        edges = edges_of(training, self.structure)
        degrees = np.bincount(edges.ravel(), minlength=training.Z.shape[1])
        # max(a, b) is (a + b) / 2 + |a - b| / 2. The mean degree keeps dense graphs from ruling.
        half = strength * self.structure_share / max(degrees.mean(), 1) / 2
        lasso = strength * (1 - self.structure_share) + half * degrees
        return Penalty.plain(lasso)._replace(edges=edges, fusion=half)
