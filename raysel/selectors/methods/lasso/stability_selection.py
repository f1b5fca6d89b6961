from collections.abc import Sequence

import numpy as np

from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import Count, PathMethod, Seed, Selection, parameters, ranked
from raysel.selectors.methods.lasso.halves import halves
from raysel.selectors.methods.lasso.paths import residual_path


@parameters
class StabilitySelectionMethod(PathMethod):
    title = "stability selection"
    summary = "LASSO's votes over half-samples"
    citation = (
        "Meinshausen N, Buhlmann P (2010). Stability selection. Journal of the Royal Statistical "
        "Society B 72:417-473."
    )

    n_pairs: Count = 25
    random_state: Seed = 0

    outcomes = EVERY_OUTCOME

    def select_each(self, training: TrainingSet, sizes: Sequence[int]) -> list[Selection]:
        votes, weights = np.zeros((2, len(sizes), training.Z.shape[1]))
        for half in halves(training, self.n_pairs, np.random.default_rng(training.seed)):
            Z = training.Z[half]
            Z -= Z.mean(axis=0)
            scores = residual_path(Z, training.outcome.take(np.flatnonzero(half)).residuals, sizes)
            votes += scores > 0
            weights += np.maximum(scores, 0)
        # Coefficients only break ties between equal votes.
        return [ranked(row) for row in (votes + 1e-3 * np.tanh(weights)) / (2 * self.n_pairs)]
