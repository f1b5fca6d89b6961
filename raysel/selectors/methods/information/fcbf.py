from typing import Annotated

import numpy as np
from annotated_types import Interval

from raysel.models.training import TrainingSet
from raysel.selectors.method import Selection, parameters
from raysel.selectors.methods.greedy import first_best, led_by
from raysel.selectors.methods.information.measures import BinnedMethod, entropies, pairs_with


@parameters
class FCBFMethod(BinnedMethod):
    title = "the fast correlation-based filter (FCBF)"
    summary = "drops features that a better one predicts"
    citation = (
        "Yu L, Liu H (2003). Feature selection for high-dimensional data: a fast "
        "correlation-based filter solution. Proceedings of ICML, 856-863."
    )

    threshold: Annotated[float, Interval(ge=0, le=1)] = 0.0

    def select(self, training: TrainingSet) -> Selection:
        relevance = entropies(training, self.n_bins).symmetrical_uncertainty
        chosen, left = [first_best(relevance)], relevance >= self.threshold
        while len(chosen) < self.size:
            shared = pairs_with(training, self.n_bins, chosen[-1]).symmetrical_uncertainty
            left &= shared < relevance - 1e-10
            left[chosen[-1]] = False
            if not left.any():
                break
            chosen.append(first_best(np.where(left, relevance, -1)))
        return led_by(chosen, relevance, len(chosen))
