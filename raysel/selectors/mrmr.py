import numpy as np

from raysel.selectors.greedy import forward
from raysel.selectors.method import Method, Selection
from raysel.selectors.sample import Sample


class MRMR(Method):
    """Greedy F score over mean absolute correlation with those chosen (Ding and Peng 2005)."""

    multiclass = True
    nested = False

    def select(self, sample: Sample) -> Selection:
        Z, relevance = sample.Z, sample.moments.variance_ratio()
        return forward(
            relevance,
            self.n_features,
            merits=lambda total, size: relevance * size / total,
            term=lambda column: np.maximum(np.abs(Z[:, column] @ Z) / len(Z), 1e-3),
        )
