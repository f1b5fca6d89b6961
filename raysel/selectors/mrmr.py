import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.f_score import FScore
from raysel.selectors.greedy import forward
from raysel.selectors.method import EVERY_OUTCOME, Method, Selection


class MRMR(Method):
    """Greedy F score over mean absolute correlation with those chosen (Ding and Peng 2005)."""

    outcomes = EVERY_OUTCOME

    def select(self, training: TrainingSet) -> Selection:
        Z, relevance = training.Z, FScore().select(training).scores / len(training.Z)
        return forward(
            relevance,
            self.size,
            merits=lambda total, size: relevance * size / total,
            term=lambda column: np.maximum(np.abs(Z[:, column] @ Z) / len(Z), 1e-3),
        )
