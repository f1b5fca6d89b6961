"""The outcome as columns for a tree to fit."""

import numpy as np

from raysel.arrays import Floats
from raysel.outcomes.base import Outcome
from raysel.selectors.method import CLASSES


def tree_targets(outcome: Outcome) -> Floats:
    """Class indicators, of which two classes need only one; or else the residuals."""
    if outcome.kind == "classes":
        return np.asarray(outcome.y[:, None], dtype=np.float64)
    if outcome.kind == "multiclass":
        return np.asarray(np.eye(outcome.width)[outcome.y])
    return outcome.residuals / max(outcome.residuals.std(), 1e-300)


def row_weights(outcome: Outcome, counts: Floats) -> Floats:
    """`counts`, scaled so that classes weigh equally."""
    if outcome.kind not in CLASSES:
        return counts
    return np.asarray(counts / np.maximum(np.bincount(outcome.y, counts), 1)[outcome.y])
