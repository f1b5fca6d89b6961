import numpy as np
from scipy.special import bdtr

from raysel.models.training import TrainingSet
from raysel.selectors.method import (
    EVERY_OUTCOME,
    Count,
    Method,
    Seed,
    Selection,
    parameters,
    ranked,
)
from raysel.selectors.methods.forests.forest import (
    importances,
    sorting,
    tree_columns,
)

DEPTH = 5
FEWEST_SHADOWS = 5


@parameters
class BorutaMethod(Method):
    title = "Boruta"
    summary = "forest importance against shuffled copies"
    citation = (
        "Kursa MB, Rudnicki WR (2010). Feature selection with the Boruta package. Journal of "
        "Statistical Software 36(11)."
    )

    n_rounds: Count = 20
    n_estimators: Count = 50
    random_state: Seed = 0

    outcomes = EVERY_OUTCOME
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        values, random = tree_columns(training), np.random.default_rng(training.seed)
        (d, n), order = values.shape, sorting(values)
        hits, importance, rounds = np.zeros((3, d))
        left = np.arange(d)
        for played in range(1, self.n_rounds + 1):
            shadows = values[np.resize(left, max(len(left), FEWEST_SHADOWS))]
            random.permuted(shadows, axis=1, out=shadows)
            both = np.vstack([values[left], shadows]), np.vstack([order[left], sorting(shadows)])
            picks = (random.integers(n, size=n) for _ in range(self.n_estimators))
            draws = (np.bincount(rows, minlength=n).astype(np.float64) for rows in picks)
            found = importances(*both, training.outcome, draws, DEPTH, random)
            hits[left] += found[: len(left)] > found[len(left) :].max()
            importance[left] += found[: len(left)]
            rounds[left] += 1
            left = left[bdtr(hits[left], played, 0.5) > 0.05 / played]
            if not len(left):
                break
        return ranked(hits + importance / rounds / 2)
