from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.kernels.linear import RidgeSolver
from raysel.models.svm import balanced_weights
from raysel.models.training import TrainingSet
from raysel.selectors.method import CLASSES, PathMethod, Positive, Selection, parameters, ranked

KEPT = 0.8  # the share of columns that survive a round
MOST_STEPS = 30


class Round(NamedTuple):
    Z: Floats  # the columns left, and the intercept's
    left: Ints
    order: Ints  # of those, best first
    scores: Floats  # of every column
    inside: list[Flags]  # for each class, the rows inside its margin


@parameters
class SVMRFEMethod(PathMethod):
    title = "SVM recursive feature elimination (SVM-RFE)"
    summary = "recursive elimination by a linear SVM"
    citation = (
        "Guyon I, Weston J, Barnhill S, Vapnik V (2002). Gene selection for cancer classification"
        " using support vector machines. Machine Learning 46:389-422."
    )

    C: Positive = 0.1

    outcomes = (*CLASSES, "continuous")

    def select_each(self, training: TrainingSet, sizes: Sequence[int]) -> list[Selection]:
        n, d = training.Z.shape
        Z, inside = np.column_stack([training.Z, np.ones(n)]), np.ones(n, dtype=bool)
        start = Round(Z, np.arange(d), np.arange(d), np.empty(d), [inside] * training.outcome.width)
        shared, selections = self._keep(training, start, d), []
        for size in reversed(sizes):
            while int(KEPT * len(shared.left)) >= size:
                shared = self._keep(training, shared, int(KEPT * len(shared.left)))
            last = shared if len(shared.left) <= size else self._keep(training, shared, size)
            selections.append(ranked(last.scores))
        return selections[::-1]

    def _keep(self, training: TrainingSet, before: Round, count: int) -> Round:
        """Refit on the best `count` columns."""
        kept = np.sort(before.order[:count])
        Z, left, inside = before.Z.take(np.append(kept, -1), axis=1), before.left[kept], []
        if training.has_classes:
            squares = np.zeros(Z.shape[1])
            labels = range(len(before.inside)) if len(before.inside) > 1 else [1]
            for label, rows in zip(labels, before.inside, strict=True):
                is_member = (training.y == label).astype(np.int64)
                roots = np.sqrt(balanced_weights(is_member))
                weights, settled = self._fit(
                    Z * ((2 * is_member - 1) * roots)[:, None], roots, rows
                )
                squares += weights**2
                inside.append(settled)
        else:
            target = training.outcome.residuals[:, 0]
            squares = RidgeSolver(Z).weights(target / target.std(), 0.5 / self.C) ** 2
        order, scores = ranked(np.sqrt(squares[:-1])).order, before.scores.copy()
        scores[left[order]] = len(scores) - np.arange(len(left))
        return Round(Z, left, order, scores, inside)

    def _fit(self, rows: Floats, margins: Floats, inside: Flags) -> tuple[Floats, Flags]:
        """Newton's method: ridge regression on the rows inside the margin, until they settle."""
        for _ in range(MOST_STEPS):
            weights = RidgeSolver(rows[inside]).weights(margins[inside], 0.5 / self.C)
            before, inside = inside, rows @ weights < margins
            if (before == inside).all():
                break
        return weights, inside
