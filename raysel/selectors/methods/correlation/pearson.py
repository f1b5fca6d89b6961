import numpy as np

from raysel.arrays import Floats
from raysel.kernels.columns import drop_correlated
from raysel.models.training import TrainingSet
from raysel.selectors.method import Method, Selection, ranked

BLOCK = 2048  # the most columns that are correlated at once


class PearsonScoreMethod(Method):
    title = "a Pearson correlation filter"
    summary = "drops the most correlated features, without labels"

    supervised = False
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        scores = np.empty(training.Z.shape[1])
        left, dropped = np.arange(len(scores)), 0
        while len(left) > BLOCK:
            blocks = np.array_split(left, -(-len(left) // BLOCK))
            shares = np.concatenate([_steps(training.Z[:, block]) / len(block) for block in blocks])
            going = left[np.argsort(shares, kind="stable")[: len(left) // 2]]
            scores[going] = dropped + np.arange(len(going))
            left, dropped = np.setdiff1d(left, going), dropped + len(going)
        scores[left] = dropped + _steps(training.Z.take(left, axis=1))
        return ranked(scores)


def _steps(Z: Floats) -> Floats:
    strength = Z.T @ Z
    np.abs(strength, out=strength)
    strength /= len(Z)
    dropped_at = np.empty(len(strength))
    drop_correlated(strength, dropped_at)
    return dropped_at
