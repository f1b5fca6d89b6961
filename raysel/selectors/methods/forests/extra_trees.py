from math import isqrt

import numpy as np

from raysel.kernels.trees import grow_tree
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import Count, Method, Seed, Selection, parameters, ranked
from raysel.selectors.methods.forests.forest import tree_columns

UNSORTED = np.empty((0, 0), dtype=np.uint32)
ANY_DEPTH = -1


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
        (d, n), targets = values.shape, training.outcome.tree_targets()
        rows = values, UNSORTED, targets, training.outcome.balanced(np.ones(n))
        columns, fitted, shares = np.arange(d), np.empty(targets.shape), np.zeros(d)
        for _ in range(self.n_estimators):
            gains, seed = np.zeros(d), int(random.random() * 2**31)
            grow_tree(*rows, columns, isqrt(d), ANY_DEPTH, seed, gains, fitted)
            shares += gains / max(gains.sum(), 1e-300)
        return ranked(shares / max(shares.sum(), 1e-300))
