from itertools import combinations

import numpy as np

from raysel.models.training import TrainingSet
from raysel.preprocessing.moments import NO_SPREAD
from raysel.selectors.method import CLASSES, Method, Selection, ranked


class TScoreMethod(Method):
    title = "the T score"
    summary = "Welch's absolute t"
    citation = (
        "Welch BL (1947). The generalization of 'Student's' problem when several different "
        "population variances are involved. Biometrika 34:28-35."
    )

    outcomes = CLASSES
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        counts, means, squares = training.moments
        errors = squares / (counts * np.maximum(counts - 1, 1))
        scores = np.zeros(means.shape[1])
        for a, b in combinations(range(len(counts)), 2):
            error = np.sqrt(np.maximum(errors[a] + errors[b], NO_SPREAD))
            scores = np.maximum(scores, np.abs(means[a] - means[b]) / error)
        return ranked(scores)
