import numpy as np

from raysel.kernels.svm import TOLERANCE, solve
from raysel.scoring.svm import Svm
from raysel.selectors.method import Method, Positive, Selection, parameters, ranked
from raysel.selectors.sample import Sample

KEPT = 0.8  # the share of columns that survive a round


@parameters
class SVMRFE(Method):
    """Refit a linear SVM, dropping the fifth of columns with the smallest weights (Guyon 2002)."""

    C: Positive = 0.1

    nested = False

    def select(self, sample: Sample) -> Selection:
        Z, left = sample.Z, np.arange(sample.Z.shape[1])
        costs, state = Svm(C=self.C).costs(sample.y), np.empty((4, len(Z)))
        gram, scores = Z @ Z.T, np.empty(len(left))
        while True:
            solve(gram.astype(np.float32), costs, TOLERANCE, state)
            left = left[ranked(np.abs(state[2] @ Z)[left]).order]
            scores[left] = len(scores) - np.arange(len(left))
            if len(left) <= self.n_features:
                return ranked(scores)
            kept = max(int(KEPT * len(left)), self.n_features)
            dropped, left = Z.take(left[kept:], axis=1), np.sort(left[:kept])
            gram -= dropped @ dropped.T
