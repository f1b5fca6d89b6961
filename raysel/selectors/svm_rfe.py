import numpy as np

from raysel.arrays import Flags, Floats
from raysel.kernels.linear import Ridge
from raysel.scoring.svm import balanced_weights
from raysel.selectors.method import Method, Positive, Selection, parameters, ranked
from raysel.selectors.sample import Sample

KEPT = 0.8  # the share of columns that survive a round
MOST_STEPS = 30


@parameters
class SVMRFE(Method):
    """Refit a linear SVM, dropping the fifth of columns with the smallest weights (Guyon 2002).

    The SVM is scikit-learn's LinearSVC: a squared hinge loss, with balanced classes.
    """

    C: Positive = 0.1

    nested = False

    def select(self, sample: Sample) -> Selection:
        roots = np.sqrt(balanced_weights(sample.y))
        signed = (2 * sample.y - 1) * roots
        rows = np.column_stack([sample.Z, np.ones(len(signed))]) * signed[:, None]
        left, scores = np.arange(sample.Z.shape[1]), np.empty(sample.Z.shape[1])
        inside = np.ones(len(signed), dtype=bool)
        while True:
            weights, inside = self._fit(rows, roots, inside)
            order = ranked(np.abs(weights[:-1])).order
            scores[left[order]] = len(scores) - np.arange(len(left))
            if len(left) <= self.n_features:
                return ranked(scores)
            kept = np.sort(order[: max(int(KEPT * len(left)), self.n_features)])
            left, rows = left[kept], rows.take(np.append(kept, -1), axis=1)

    def _fit(self, rows: Floats, margins: Floats, inside: Flags) -> tuple[Floats, Flags]:
        """Newton's method: ridge regression on the rows inside the margin, until they settle."""
        for _ in range(MOST_STEPS):
            weights = Ridge(rows[inside]).weights(margins[inside], 0.5 / self.C)
            before, inside = inside, rows @ weights < margins
            if (before == inside).all():
                break
        return weights, inside
