import numpy as np
from scipy.special import bdtr
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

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
from raysel.selectors.methods.forests.extra_trees import tree_target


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
        Z, random = training.upright(), np.random.default_rng(training.seed)
        hits, importance, rounds = np.zeros((3, Z.shape[1]))
        left = np.arange(Z.shape[1])
        forest = (
            RandomForestClassifier(class_weight="balanced")
            if training.has_classes
            else RandomForestRegressor(max_features="sqrt")
        ).set_params(n_estimators=self.n_estimators, max_depth=5)
        for played in range(1, self.n_rounds + 1):
            shadows = random.permuted(Z[:, np.resize(left, max(len(left), 5))], axis=0)
            forest.set_params(random_state=int(random.integers(2**31)))
            found = forest.fit(
                np.hstack([Z[:, left], shadows]), tree_target(training)
            ).feature_importances_
            hits[left] += found[: len(left)] > found[len(left) :].max()
            importance[left] += found[: len(left)]
            rounds[left] += 1
            left = left[bdtr(hits[left], played, 0.5) > 0.05 / played]
            if not len(left):
                break
        return ranked(hits + importance / rounds / 2)
