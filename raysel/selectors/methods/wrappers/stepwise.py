"""Forward and backward steps, by the cross-validated score of a subset."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import Ge

from raysel.arrays import Ints
from raysel.models.subsets import Metric, Scoring, SubsetScorer
from raysel.models.svm import Svm, Weights
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import (
    DEFAULT_SIZE,
    Count,
    Method,
    PathMethod,
    Positive,
    Seed,
    Selection,
    parameters,
)
from raysel.selectors.methods.greedy import first_best, led_by
from raysel.selectors.methods.wrappers.search import lasso_order

MOST_ROWS = 1000  # more are sampled


@parameters
class Stepwise(Method):
    pool: Count | None = 24
    metric: Metric = "auc"
    n_parts: Annotated[int, Ge(2)] = 3
    random_state: Seed = 0

    citation = (
        "Kohavi R, John GH (1997). Wrappers for feature subset selection. Artificial "
        "Intelligence 97:273-324."
    )
    outcomes = EVERY_OUTCOME

    def scorer(self, training: TrainingSet, pool: Ints) -> SubsetScorer:
        raise NotImplementedError

    def steps(self, scorer: SubsetScorer, count: int, size: int) -> list[int]:
        """At least `size` of the scorer's `count` columns, best first. Ties favour the earlier."""
        raise NotImplementedError

    def ranking(self, training: TrainingSet, size: int) -> Selection:
        """The columns that the steps rank, and then the others in LASSO's order."""
        order = lasso_order(training.Z, training.outcome, self.pool or DEFAULT_SIZE)
        pool = order[: self.pool]
        scorer = self.scorer(training.at_most(MOST_ROWS), pool)
        chosen = pool[self.steps(scorer, len(pool), min(size, len(pool)))]
        return led_by(chosen.tolist(), -np.argsort(order) / len(order))


class Forward(Stepwise, PathMethod):
    def steps(self, scorer: SubsetScorer, count: int, size: int) -> list[int]:
        chosen, left = list[int](), list(range(count))
        while len(chosen) < size:
            scores = scorer([(*chosen, column) for column in left])
            chosen.append(left.pop(first_best(scores)))
        return chosen

    def select_each(self, training: TrainingSet, sizes: Sequence[int]) -> list[Selection]:
        return [self.ranking(training, sizes[-1])] * len(sizes)


class Backward(Stepwise):
    nested = True

    def steps(self, scorer: SubsetScorer, count: int, size: int) -> list[int]:
        left, dropped = list(reversed(range(count))), list[int]()
        while len(left) > 1:
            scores = scorer([tuple(other for other in left if other != column) for column in left])
            dropped.append(left.pop(first_best(scores)))
        return left + dropped[::-1]

    def select(self, training: TrainingSet) -> Selection:
        return self.ranking(training, self.size)


@parameters
class SvmSteps(Stepwise):
    C: Positive = 1.0
    weights: Weights = (0, 0, 1)

    def check(self) -> None:
        super().check()
        Svm(self.weights).mix()

    def scorer(self, training: TrainingSet, pool: Ints) -> SubsetScorer:
        scoring = Scoring("kfold", self.metric, self.n_parts, Svm(self.weights, C=self.C))
        rows = (training.Z[:, pool], training.outcome, training.groups)
        return SubsetScorer(*rows, scoring, training.seed)
