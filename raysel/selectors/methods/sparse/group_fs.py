from raysel.arrays import Ints
from raysel.models.training import TrainingSet
from raysel.selectors.methods.sparse.tree_fs import TreeFSMethod


class GroupFSMethod(TreeFSMethod):
    title = "the sparse group LASSO"
    summary = "LASSO that drops whole groups of related features"
    citation = (
        "Simon N, Friedman J, Hastie T, Tibshirani R (2013). A sparse-group lasso. Journal of "
        "Computational and Graphical Statistics 22:231-245."
    )

    def levels(self, training: TrainingSet) -> Ints:
        return super().levels(training)[:1]
