import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.method import Method, Selection, ranked


class AllFeatures(Method):
    """Every column that varies. In a study it ignores the number of features asked for."""

    supervised = False
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        return ranked(np.zeros(training.Z.shape[1]))
