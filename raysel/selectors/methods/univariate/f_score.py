from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import Method, Selection, ranked


class FScoreMethod(Method):
    title = "the F score"
    summary = "the F statistic; for survival, univariate Cox"

    outcomes = EVERY_OUTCOME
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        if not training.has_classes:
            return ranked(training.outcome.association(training.Z))
        classes, rows = len(training.moments.counts), training.moments.counts.sum()
        return ranked(training.moments.variance_ratio() * ((rows - classes) / (classes - 1)))
