from collections.abc import Sequence

from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import PathMethod, Positive, Selection, parameters
from raysel.selectors.methods.lasso.lasso import along_path


@parameters
class ElasticNetMethod(PathMethod):
    title = "the elastic net"
    summary = "the best k along the elastic net's path"
    citation = (
        "Zou H, Hastie T (2005). Regularization and variable selection via the elastic net. "
        "Journal of the Royal Statistical Society B 67:301-320."
    )

    ridge: Positive = 0.1

    outcomes = EVERY_OUTCOME

    def select_each(self, training: TrainingSet, sizes: Sequence[int]) -> list[Selection]:
        return along_path(training, sizes, self.ridge)
