import numpy as np

from raysel.arrays import Flags, Floats
from raysel.kernels.linear import Ridge
from raysel.models.svm import balanced_weights
from raysel.models.training import TrainingSet
from raysel.selectors.method import CLASSES, Method, Positive, Selection, parameters, ranked

KEPT = 0.8  # the share of columns that survive a round
MOST_STEPS = 30


@parameters
class SVMRFEMethod(Method):
    title = "SVM recursive feature elimination (SVM-RFE)"
    summary = "recursive elimination by a linear SVM"
    citation = (
        "Guyon I, Weston J, Barnhill S, Vapnik V (2002). Gene selection for cancer classification"
        " using support vector machines. Machine Learning 46:389-422."
    )

    C: Positive = 0.1

    outcomes = (*CLASSES, "continuous")

    def select(self, training: TrainingSet) -> Selection:
        Z = np.column_stack([training.Z, np.ones(len(training.Z))])
        left, scores = np.arange(training.Z.shape[1]), np.empty(training.Z.shape[1])
        classes = range(training.outcome.width) if training.outcome.width > 1 else [1]
        inside = {label: np.ones(len(Z), dtype=bool) for label in classes}
        while True:
            if training.has_classes:
                squares = np.zeros(Z.shape[1])
                for label in classes:
                    own = (training.y == label).astype(np.int64)
                    roots = np.sqrt(balanced_weights(own))
                    rows = Z * ((2 * own - 1) * roots)[:, None]
                    weights, inside[label] = self._fit(rows, roots, inside[label])
                    squares += weights**2
            else:
                target = training.outcome.residuals[:, 0]
                squares = Ridge(Z).weights(target / target.std(), 0.5 / self.C) ** 2
            order = ranked(np.sqrt(squares[:-1])).order
            scores[left[order]] = len(scores) - np.arange(len(left))
            if len(left) <= self.size:
                return ranked(scores)
            kept = np.sort(order[: max(int(KEPT * len(left)), self.size)])
            left, Z = left[kept], Z.take(np.append(kept, -1), axis=1)

    def _fit(self, rows: Floats, margins: Floats, inside: Flags) -> tuple[Floats, Flags]:
        """Newton's method: ridge regression on the rows inside the margin, until they settle."""
        for _ in range(MOST_STEPS):
            weights = Ridge(rows[inside]).weights(margins[inside], 0.5 / self.C)
            before, inside = inside, rows @ weights < margins
            if (before == inside).all():
                break
        return weights, inside
