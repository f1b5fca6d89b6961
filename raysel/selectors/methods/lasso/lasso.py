import numpy as np

from raysel.arrays import Floats
from raysel.kernels.lars import lars
from raysel.models.training import TrainingSet, once
from raysel.selectors.method import EVERY_OUTCOME, Method, Selection, ranked
from raysel.selectors.methods.lasso.net_path import NetPath

STRIDE = 0.95  # from one penalty of the Cox path to the next
MOST_STRIDES = 100
TOLERANCE = 1e-6


class LassoMethod(Method):
    title = "LASSO"
    summary = "the best k along the LASSO path"
    citation = (
        "Tibshirani R (1996). Regression shrinkage and selection via the lasso. Journal of the "
        "Royal Statistical Society B 58:267-288."
    )

    outcomes = EVERY_OUTCOME

    def select(self, training: TrainingSet) -> Selection:
        return along_path(training, self.size)


def along_path(training: TrainingSet, k: int, ridge: float = 0.0) -> Selection:
    if training.kind == "survival":
        scores = _cox_path(training, ridge).scores_at(k)
    else:
        scores = residual_path(training.Z, training.outcome.residuals, k, ridge)
    return ranked(scores, max(int(np.count_nonzero(scores > 0)), 1))


def residual_path(Z: Floats, residuals: Floats, k: int, ridge: float = 0.0) -> Floats:
    """`path_scores` for each column of residuals, taken together."""
    spreads = np.maximum(residuals.std(axis=0), 1e-300)
    each = np.array([path_scores(Z, target, k, ridge) for target in (residuals / spreads).T.copy()])
    best = each.max(axis=0)
    return np.asarray(np.where(best > 0, each.clip(0).sum(axis=0), best))


def path_scores(
    Z: Floats, target: Floats, k: int, ridge: float = 0.0, lasso: bool = True
) -> Floats:
    """Positive for the columns on the path at size k. Columns and target must be centred."""
    scores = np.empty(Z.shape[1])
    lars(Z, target, min(k, Z.shape[1]), ridge, lasso, scores)
    return scores


class CoxPath:
    """Goes down the penalties only as far as it has been asked to."""

    def __init__(self, training: TrainingSet, ridge: float) -> None:
        # The likelihood's curvature is about the share of events, where a correlation's is 1.
        self.net = NetPath(training, ridge=ridge * training.outcome.labels.mean())
        self.steps: list[Floats] = []

    def scores_at(self, k: int) -> Floats:
        """At the first penalty that lets k columns in. If it lets in more, the largest lead."""
        for number in range(MOST_STRIDES):
            if number == len(self.steps):
                self.net.solve(self.net.lasso * STRIDE, TOLERANCE)
                self.steps.append(self.net.scores())
            if np.count_nonzero(self.steps[number] > 0) >= min(k, len(self.steps[number])):
                break
        return self.steps[number]


@once
def _cox_path(training: TrainingSet, ridge: float) -> CoxPath:
    return CoxPath(training, ridge)
