"""What the sparse regressions share. They differ in their loss and their penalty."""

from typing import ClassVar, NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.active_set import score_columns
from raysel.kernels.proximal import LOGISTIC, SQUARES
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import Method, Selection, Share, parameters, ranked

NO_EDGES = np.empty((0, 2), dtype=np.int64)


class Penalty(NamedTuple):
    """As `kernels.proximal` describes it, in shares of the plain one that keeps all columns out."""

    lasso: Floats
    nodes: Ints
    node_penalties: Floats
    edges: Ints = NO_EDGES
    fusion: float = 0.0

    @classmethod
    def plain(cls, lasso: Floats) -> Penalty:
        return cls(lasso, np.empty((0, len(lasso)), dtype=np.int64), np.empty(0))


@parameters
class SparseMethod(Method):
    penalty: Share = 0.25

    outcomes = EVERY_OUTCOME
    nested = True
    loss: ClassVar[int] = SQUARES

    def penalty_for(self, training: TrainingSet, strength: float) -> Penalty:
        return Penalty.plain(np.full(training.Z.shape[1], strength))

    def select(self, training: TrainingSet) -> Selection:
        outcome, scores = training.outcome, np.empty(training.Z.shape[1])
        targets = outcome.tree_targets() if self.loss == LOGISTIC else outcome.residuals
        penalty = self.penalty_for(training, self.penalty)
        score_columns(training.Z, np.ascontiguousarray(targets), self.loss, *penalty, scores)
        return ranked(scores)
