import numpy as np

from raysel.models.training import TrainingSet
from raysel.resampling.patients import Patients
from raysel.selectors.lasso import residual_path
from raysel.selectors.method import (
    EVERY_OUTCOME,
    Count,
    Method,
    Seed,
    Selection,
    parameters,
    ranked,
)


@parameters
class StabilitySelection(Method):
    """How often LASSO's first `n_features` hold a column, over pairs of halves of the patients.

    After Meinshausen and Buhlmann (2010), and Shah and Samworth (2013).
    """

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
