import numpy as np

from raysel.scoring.patients import Patients
from raysel.selectors.lasso import path_scores
from raysel.selectors.method import Count, Method, Seed, Selection, parameters, ranked
from raysel.selectors.sample import Sample


@parameters
class StabilitySelection(Method):
    """How often LASSO's first `n_features` hold a column, over pairs of halves of the patients.

    After Meinshausen and Buhlmann (2010), and Shah and Samworth (2013).
    """

    n_pairs: Count = 25
    random_state: Seed = 0

    nested = False

    def select(self, sample: Sample) -> Selection:
        patients, random = Patients(sample.y, sample.groups), np.random.default_rng(sample.seed)
        votes, weights = np.zeros((2, sample.Z.shape[1]))
        for _ in range(self.n_pairs):
            first = patients.split(0.5, random)
            for half in (first, ~first):
                Z, y = sample.Z[half], sample.y[half]
                Z -= Z.mean(axis=0)
                scores = path_scores(Z, y - y.mean(), self.n_features)
                votes += scores > 0
                weights += scores.clip(0)
        # Coefficients only break ties between equal votes.
        return ranked((votes + 1e-3 * np.tanh(weights)) / (2 * self.n_pairs))
