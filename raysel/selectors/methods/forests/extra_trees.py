import numpy as np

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
    ANY_DEPTH,
    UNSORTED,
    importances,
    tree_columns,
)


@parameters
class ExtraTreesMethod(Method):
    title = "extremely randomised trees"
    summary = "importance in extremely randomised trees"
    citation = (
        "Geurts P, Ernst D, Wehenkel L (2006). Extremely randomized trees. Machine Learning "
        "63:3-42."
    )

    n_estimators: Count = 200
    random_state: Seed = 0

    outcomes = EVERY_OUTCOME
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        values, random = tree_columns(training), np.random.default_rng(training.seed)
        draws = [np.ones(len(training.y))] * self.n_estimators
        return ranked(importances(values, UNSORTED, training.outcome, draws, ANY_DEPTH, random))
