import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.lars import lars
from raysel.selectors.method import Method, Selection, ranked
from raysel.selectors.sample import Sample


class Lasso(Method):
    """The features of the LASSO path just before one more than `n_features` would enter."""

    nested = False

    def select(self, sample: Sample) -> Selection:
        return along_path(sample.Z, sample.y, self.n_features)


def along_path(Z: Floats, y: Ints, k: int, ridge: float = 0.0) -> Selection:
    scores = path_scores(Z, y - y.mean(), k, ridge)
    return ranked(scores, max(int(np.count_nonzero(scores > 0)), 1))


def path_scores(
    Z: Floats, target: Floats, k: int, ridge: float = 0.0, lasso: bool = True
) -> Floats:
    """Positive for the columns on the path at size k. Columns and target must be centred."""
    scores = np.empty(Z.shape[1])
    lars(Z, target, min(k, Z.shape[1]), ridge, lasso, scores)
    return scores
