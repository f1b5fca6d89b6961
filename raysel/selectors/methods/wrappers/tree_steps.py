"""Subsets judged by a cross-validated decision tree."""

from collections.abc import Sequence

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.trees import grow_tree
from raysel.models.subsets import Scoring, Subset, SubsetScorer
from raysel.models.training import TrainingSet
from raysel.selectors.method import Count, parameters
from raysel.selectors.methods.forests.forest import sorting
from raysel.selectors.methods.wrappers.stepwise import Stepwise


class TreeScorer(SubsetScorer):
    def __init__(self, training: TrainingSet, pool: Ints, scoring: Scoring, depth: int) -> None:
        Z = training.upright()[:, pool]
        super().__init__(Z, training.outcome, training.groups, scoring, training.seed)
        self.depth, self.order = depth, sorting(self.features)
        self.targets = (
            self.outcome.tree_targets() if training.has_classes else self.outcome.residuals
        )
        if self.two_classes:
            self.targets = self.targets - 0.5  # so that a leaf calls its class by its sign

    def __call__(self, subsets: Sequence[Subset], bars: Sequence[float] | None = None) -> Floats:
        totals, gains = np.zeros(len(subsets)), np.zeros(len(self.features))
        fitted = np.empty((len(subsets), *self.targets.shape))
        columns = [np.array(sorted(subset)) for subset in subsets]
        for left_out, outcome in self.tested:
            counts = np.ones(len(self.targets))
            counts[left_out] = 0
            rows = (self.features, self.order, self.targets, self.outcome.balanced(counts))
            for tried, leaves in zip(columns, fitted, strict=True):
                grow_tree(*rows, tried, len(tried), self.depth, 0, gains, leaves)
            # In single precision, leaves with one mean tie.
            decisions = fitted[:, left_out].astype(np.float32).astype(np.float64)
            totals += self.measured(decisions, outcome)
        return (totals / len(self.tested)).round(12)


@parameters
class TreeSteps(Stepwise):
    max_depth: Count = 3

    def scorer(self, training: TrainingSet, pool: Ints) -> SubsetScorer:
        scoring = Scoring("kfold", self.metric, self.n_parts)
        return TreeScorer(training, pool, scoring, self.max_depth)
