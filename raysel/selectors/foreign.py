"""A user's own scikit-learn selector, as a method."""

from typing import Any

import numpy as np

from raysel.selectors.method import Method, Selection, parameters, ranked
from raysel.selectors.sample import Sample


@parameters
class Foreign(Method):
    """It sees standardised training rows, and keeps as many columns as it likes."""

    selector: Any = None

    nested = False

    def select(self, sample: Sample) -> Selection:
        from raysel.scoring.subsets import seeded_clone

        fitted = seeded_clone(self.selector, sample.seed).fit(sample.Z.copy(), sample.y.copy())
        support = np.asarray(fitted.get_support(), dtype=bool)
        merits = np.asarray(getattr(fitted, "scores_", 0), dtype=np.float64)
        if merits.shape != support.shape:
            merits = np.zeros(len(support))
        return ranked(np.where(support, np.nan_to_num(merits), np.nan), int(support.sum()))
