import numpy as np

from raysel.arrays import Ints
from raysel.models.training import TrainingSet
from raysel.selectors.method import Share, parameters
from raysel.selectors.methods.sparse.solver import Penalty, SparseMethod
from raysel.selectors.methods.sparse.structure import Structure, tree_of


@parameters
class TreeFSMethod(SparseMethod):
    title = "the tree-structured group LASSO"
    summary = "LASSO that drops whole branches of related features"
    citation = (
        "Liu J, Ye J (2010). Moreau-Yosida regularization for grouped tree structure learning. "
        "Advances in Neural Information Processing Systems 23."
    )

    structure: Structure = "auto"
    structure_share: Share = 0.5

    def levels(self, training: TrainingSet) -> Ints:
        return tree_of(training, self.structure)

    def penalty_for(self, training: TrainingSet, strength: float) -> Penalty:
        levels, d = self.levels(training), training.Z.shape[1]
        nodes = levels + d * np.arange(len(levels))[:, None]
        each_level = strength * self.structure_share / len(levels)
        lasso = np.full(d, strength * (1 - self.structure_share))
        return Penalty(lasso, nodes, each_level * np.sqrt(np.bincount(nodes.ravel())))
