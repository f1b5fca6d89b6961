"""A user's own scikit-learn selector, as a method."""

from typing import Any

import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.method import EVERY_OUTCOME, Method, Selection, parameters, ranked


@parameters
class Foreign(Method):
    """It sees standardised training rows, and keeps as many columns as it likes."""

    selector: Any = None

    outcomes = EVERY_OUTCOME

    def select(self, training: TrainingSet) -> Selection:
        from raysel.models.subsets import seeded_clone

        target = training.outcome.as_target()
        fitted = seeded_clone(self.selector, training.seed).fit(training.Z.copy(), target)
        support = np.asarray(fitted.get_support(), dtype=bool)
        merits = np.asarray(getattr(fitted, "scores_", 0), dtype=np.float64)
        if merits.shape != support.shape:
            merits = np.zeros(len(support))
        return ranked(np.where(support, np.nan_to_num(merits), np.nan), int(support.sum()))
