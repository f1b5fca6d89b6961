from itertools import combinations

import numpy as np

from raysel.selectors.method import Method, Selection, ranked
from raysel.selectors.moments import NO_SPREAD
from raysel.selectors.sample import Sample


class TScore(Method):
    """Welch's absolute t. With more than two classes, the largest over pairs of them."""

    multiclass = True

    def select(self, sample: Sample) -> Selection:
        counts, means, squares = sample.moments
        errors = squares / (counts * np.maximum(counts - 1, 1))
        scores = np.zeros(means.shape[1])
        for a, b in combinations(range(len(counts)), 2):
            error = np.sqrt(np.maximum(errors[a] + errors[b], NO_SPREAD))
            scores = np.maximum(scores, np.abs(means[a] - means[b]) / error)
        return ranked(scores)
