from raysel.models.training import TrainingSet
from raysel.selectors.method import EVERY_OUTCOME, Method, Selection, ranked


class FScore(Method):
    """The F statistic of a one-way analysis of variance, or of a regression on one feature.

    For survival it is the Cox score test.
    """

    outcomes = EVERY_OUTCOME
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        if not training.has_classes:
            return ranked(training.outcome.association(training.Z))
        classes, rows = len(training.moments.counts), training.moments.counts.sum()
        return ranked(training.moments.variance_ratio() * ((rows - classes) / (classes - 1)))
