from raysel.models.training import TrainingSet
from raysel.selectors.lasso import along_path
from raysel.selectors.method import EVERY_OUTCOME, Method, Positive, Selection, parameters


@parameters
class ElasticNet(Method):
    """As Lasso, with `ridge` added to the diagonal of the correlations (Zou and Hastie 2005)."""

    ridge: Positive = 0.1

    outcomes = EVERY_OUTCOME

    def select(self, training: TrainingSet) -> Selection:
        return along_path(training, self.size, self.ridge)
