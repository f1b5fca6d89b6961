import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.method import Method, Selection, ranked


class AllFeaturesMethod(Method):
    title = "all features"
    summary = "no selection, as a point of comparison"

    supervised = False
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        return ranked(np.zeros(training.Z.shape[1]))
