import numpy as np

from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.preprocessing.ranks import BLOCK, argsort_rows
from raysel.selectors.method import Method, Selection, ranked


class GiniIndexMethod(Method):
    title = "the Gini index"
    summary = "the impurity that a feature's best single cut removes"
    citation = (
        "Breiman L, Friedman JH, Olshen RA, Stone CJ (1984). Classification and Regression Trees."
        " Wadsworth."
    )

    outcomes = EVERY_OUTCOME
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        (n, d), targets = training.Z.shape, training.outcome.tree_targets()
        centred, left = (targets - targets.mean(axis=0)).T, np.arange(1, n)
        # Two classes have one indicator, and the other's would add as much again.
        weights = (2 if training.has_classes and targets.shape[1] == 1 else 1) / (left * (n - left))
        scores = np.empty(d)
        for start in range(0, d, BLOCK):
            columns = training.Z[:, start : start + BLOCK].T.copy()
            order = argsort_rows(columns)
            rising = np.take_along_axis(columns, order, axis=1)
            squares = sum(target[order[:, :-1]].cumsum(axis=1) ** 2 for target in centred)
            gains = squares * weights * (rising[:, 1:] != rising[:, :-1])
            scores[start : start + BLOCK] = gains.max(axis=1)
        return ranked(scores)
