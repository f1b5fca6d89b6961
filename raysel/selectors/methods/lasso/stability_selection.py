import numpy as np

from raysel.models.training import TrainingSet
from raysel.resampling.patients import Patients
from raysel.selectors.method import (
    EVERY_OUTCOME,
    Count,
    Method,
    Seed,
    Selection,
    parameters,
    ranked,
)
from raysel.selectors.methods.lasso.lasso import residual_path


@parameters
class StabilitySelectionMethod(Method):
    title = "stability selection"
    summary = "LASSO's votes over half-samples"
    citation = (
        "Meinshausen N, Buhlmann P (2010). Stability selection. Journal of the Royal Statistical "
        "Society B 72:417-473."
    )

    n_pairs: Count = 25
    random_state: Seed = 0

    outcomes = EVERY_OUTCOME

    def select(self, training: TrainingSet) -> Selection:
        outcome, random = training.outcome, np.random.default_rng(training.seed)
        patients = Patients(outcome.labels, training.groups)
        patients.need_two_of_each_class()
        votes, weights = np.zeros((2, training.Z.shape[1]))
        for _ in range(self.n_pairs):
            first = patients.split(0.5, random)
            for half in (first, ~first):
                Z = training.Z[half]
                Z -= Z.mean(axis=0)
                scores = residual_path(Z, outcome.take(np.flatnonzero(half)).residuals, self.size)
                votes += scores > 0
                weights += scores.clip(0)
        # Coefficients only break ties between equal votes.
        return ranked((votes + 1e-3 * np.tanh(weights)) / (2 * self.n_pairs))
