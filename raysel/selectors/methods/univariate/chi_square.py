import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.method import CLASSES, Method, Selection, ranked


class ChiSquareMethod(Method):
    title = "the chi-square score"
    summary = "how unevenly a feature's total falls on the classes"
    citation = (
        "Liu H, Setiono R (1995). Chi2: feature selection and discretization of numeric "
        "attributes. Proceedings of ICTAI, 388-391."
    )

    outcomes = CLASSES
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        counts, means, _ = training.moments
        # In standard deviations: the mean's height over 0, or over the lowest value if negative.
        height = np.maximum(training.source.mean / training.deviations, -training.Z.min(axis=0))
        return ranked(training.deviations * (counts[:, 0] @ means**2) / height)
