from collections.abc import Sequence

import numpy as np

from raysel.arrays import Floats
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import PathMethod, Selection, ranked
from raysel.selectors.methods.lasso.net_path import NetPath
from raysel.selectors.methods.lasso.paths import residual_path

STRIDE = 0.95  # from one penalty of the Cox path to the next
MOST_STRIDES = 100
TOLERANCE = 1e-6


class LassoMethod(PathMethod):
    title = "LASSO"
    summary = "the best k along the LASSO path"
    citation = (
        "Tibshirani R (1996). Regression shrinkage and selection via the lasso. Journal of the "
        "Royal Statistical Society B 58:267-288."
    )

    outcomes = EVERY_OUTCOME

    def select_each(self, training: TrainingSet, sizes: Sequence[int]) -> list[Selection]:
        return along_path(training, sizes)


def along_path(training: TrainingSet, sizes: Sequence[int], ridge: float = 0.0) -> list[Selection]:
    if training.kind == "survival":
        each = _cox_path(training, sizes, ridge)
    else:
        each = list(residual_path(training.Z, training.outcome.residuals, sizes, ridge))
    return [ranked(scores, max(int(np.count_nonzero(scores > 0)), 1)) for scores in each]


def _cox_path(training: TrainingSet, sizes: Sequence[int], ridge: float) -> list[Floats]:
    """At the first penalty that lets each size in. If it lets in more, the largest lead."""
    # The likelihood's curvature is about the share of events, where a correlation's is 1.
    net = NetPath(training, ridge=ridge * training.outcome.labels.mean())
    each, strides, entered = [], 0, 0
    for size in sizes:
        while entered < min(size, training.Z.shape[1]) and strides < MOST_STRIDES:
            net.solve(net.lasso * STRIDE, TOLERANCE)
            entered, strides = int(np.count_nonzero(net.sizes())), strides + 1
        each.append(net.scores())
    return each
