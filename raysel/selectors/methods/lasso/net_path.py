"""The elastic net's path for any outcome's own likelihood, by coordinate descent."""

import numpy as np

from raysel.arrays import Floats, Singles
from raysel.kernels.descent import missed_any
from raysel.models.training import TrainingSet, cached_blocks, once
from raysel.outcomes.base import Descent, Penalties

EXACT, ROUGH = 1e-8, 1e-5  # a step's mean squared change, below which descent ends
MOST_ROUNDS = 50
SAME = 1 - 1e-5  # the correlation of exact copies, in single precision


@once
def feature_rows(training: TrainingSet) -> Singles:
    rows = np.empty(training.Z.shape[::-1], dtype=np.float32)
    for block in cached_blocks(training.Z):
        rows[block] = training.Z[:, block].T
    return rows


class NetPath:
    """One fit for each mask of the rows, side by side. Each solve starts from the one before.

    The loss is a row's mean, and the penalty is lasso |w| + ridge w² / 2. `column` is that of the
    outcome's residuals. `features`, a column a row, take the place of the training set's.
    """

    def __init__(
        self,
        training: TrainingSet,
        masks: Floats | None = None,
        ridge: float = 0,
        column: int = 0,
        features: Singles | None = None,
    ) -> None:
        self.outcome, self.ridge = training.outcome, ridge
        self.features = feature_rows(training) if features is None else features
        self.masks = np.ones((1, len(self.outcome))) if masks is None else masks
        self._row_shares = 1 / self.masks.sum(axis=1, keepdims=True)
        coefficients = np.zeros((len(self.masks), len(self.features)))
        self.state = Descent(coefficients, *self.outcome.start_descent(self.masks, column))
        self.gradients = self._gradients()
        self.lasso = float(np.abs(self.gradients).max())  # the least that keeps every column out

    def solve(self, lasso: float, tolerance: float = EXACT) -> Floats:
        """The coefficients, a row a mask. They change with the next solve."""
        # The strong rule of Tibshirani et al. (2012) guesses who will enter. Each round checks it.
        bar = max(2 * lasso - self.lasso, 0.8 * lasso)
        step = Penalties(bar, lasso, self.ridge, tolerance)
        for _ in range(MOST_ROUNDS):
            self.outcome.descend(self.features, self.masks, self.gradients, step, self.state)
            before, self.gradients = self.gradients, self._gradients()
            if not missed_any(self.state.coefficients, before, self.gradients, bar, lasso):
                break
        self.lasso = lasso
        return self.state.coefficients

    def sizes(self) -> Floats:
        """The first mask's absolute coefficients."""
        coefficients = self.state.coefficients[0]
        if self.ridge:
            return np.asarray(np.abs(coefficients))
        # LASSO is indifferent to how exact copies share a coefficient, so the first gets it all.
        active = np.flatnonzero(coefficients)
        rows = self.features[active]
        products = rows @ rows.T
        roots = np.sqrt(products.diagonal())
        copies = np.abs(products) >= SAME * np.outer(roots, roots)
        firsts = active[copies.argmax(axis=0)] if len(active) else active
        sizes = np.bincount(firsts, np.abs(coefficients[active]), len(coefficients))
        return np.asarray(sizes, dtype=np.float64)

    def scores(self) -> Floats:
        """Of the first mask: absolute coefficients, or else, below 0, how far from entering."""
        pulls, sizes = np.abs(self.gradients[0], dtype=np.float64), self.sizes()
        shortfalls = np.minimum(pulls / max(self.lasso, 1e-300) - 1, 0)
        return np.asarray(np.where(sizes > 0, sizes, shortfalls))

    def _gradients(self) -> Singles:
        shares = (self.state.residuals * self._row_shares).astype(np.float32)
        return np.asarray(shares @ self.features.T)
