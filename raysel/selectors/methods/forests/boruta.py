import numpy as np
from scipy.special import bdtr

from raysel.kernels.binned_forest import shuffle_each
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import Count, Method, Seed, Selection, parameters, ranked
from raysel.selectors.methods.forests.random_forest import RandomForest, binned_columns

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
        bins, random = binned_columns(training), np.random.default_rng(training.seed)
        forest = RandomForest(training.outcome, self.n_estimators, DEPTH, random)
        hits, importance, rounds = np.zeros((3, len(bins)))
        left = np.arange(len(bins))
        for played in range(1, self.n_rounds + 1):
            shadows = np.resize(left, max(len(left), FEWEST_SHADOWS))
            both = bins.take(np.append(left, shadows), axis=0)
            shuffle_each(both[len(left) :], int(random.integers(2**62)))
            found = forest.importances(both)
            hits[left] += found[: len(left)] > found[len(left) :].max()
            importance[left] += found[: len(left)]
            rounds[left] += 1
            left = left[bdtr(hits[left], played, 0.5) > 0.05 / played]
            if not len(left):
                break
        return ranked(hits + importance / rounds / 2)
