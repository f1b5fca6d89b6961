from collections.abc import Sequence

import numpy as np

from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import PathMethod, Selection
from raysel.selectors.methods.greedy import forward
from raysel.selectors.methods.univariate.f_score import FScoreMethod


class MRMRMethod(PathMethod):
    title = "minimum redundancy maximum relevance (mRMR)"
    summary = "relevance over redundancy"
    citation = (
        "Ding C, Peng H (2005). Minimum redundancy feature selection from microarray gene "
        "expression data. Journal of Bioinformatics and Computational Biology 3:185-205."
    )

    outcomes = EVERY_OUTCOME

    def select_each(self, training: TrainingSet, sizes: Sequence[int]) -> list[Selection]:
        Z, relevance = training.Z, FScoreMethod().select(training).scores / len(training.Z)
        longest = forward(
            relevance,
            sizes[-1],
            merits=lambda total, size: relevance * size / total,
            term=lambda column: np.maximum(np.abs(Z[:, column] @ Z) / len(Z), 1e-3),
        )
        return [longest] * len(sizes)
