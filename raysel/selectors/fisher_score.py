from raysel.models.training import TrainingSet
from raysel.selectors.method import CLASSES, Method, Selection, ranked


class FisherScore(Method):
    """Between-class over within-class variance. It always ranks as the F score does."""

    outcomes = CLASSES
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        return ranked(training.moments.variance_ratio())
