from raysel.models.training import TrainingSet
from raysel.selectors.method import CLASSES, Method, Selection, ranked


class FisherScoreMethod(Method):
    title = "the Fisher score"
    summary = "between-class over within-class variance"
    citation = "Duda RO, Hart PE, Stork DG (2001). Pattern Classification, 2nd edition. Wiley."

    outcomes = CLASSES
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        return ranked(training.moments.variance_ratio())
