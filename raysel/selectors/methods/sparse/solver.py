"""A sparse regression, solved on a growing set of the columns that may matter."""

from typing import ClassVar, NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.proximal import LOGISTIC, SQUARES, loss_pulls, minimise, shrink
from raysel.models.training import TrainingSet
from raysel.selectors.method import EVERY_OUTCOME, Method, Selection, Share, parameters, ranked
from raysel.selectors.methods.targets import tree_targets

ROUGH, EXACT = 1e-3, 1e-5  # the length of the gradient at which a solve ends
FIRST_BATCH = 32
CHECK_SWEEPS = 50
NO_EDGES = np.empty((0, 2), dtype=np.int64)


class Penalty(NamedTuple):
    """As `kernels.proximal` describes it."""

    lasso: Floats
    nodes: Ints
    node_penalties: Floats
    edges: Ints = NO_EDGES
    fusion: float = 0.0

    @classmethod
    def plain(cls, lasso: Floats) -> "Penalty":
        return cls(lasso, np.empty((0, len(lasso)), dtype=np.int64), np.empty(0))

    def on(self, columns: Ints) -> "Penalty":
        """What it is while all other columns stay at 0."""
        lasso, nodes = self.lasso[columns], self.nodes.take(columns, axis=1)
        if not len(self.edges):
            return Penalty(lasso, nodes, self.node_penalties)
        places = np.full(len(self.lasso), -1)
        places[columns] = np.arange(len(columns))
        ends = places[self.edges]
        inside = (ends >= 0).sum(axis=1)
        cut = np.bincount(ends[inside == 1].max(axis=1), minlength=len(columns))
        return self._replace(lasso=lasso + self.fusion * cut, nodes=nodes, edges=ends[inside == 2])


@parameters
class SparseMethod(Method):
    penalty: Share = 0.25

    outcomes = EVERY_OUTCOME
    nested = True
    loss: ClassVar[int] = SQUARES

    def penalty_for(self, training: TrainingSet, strength: float) -> Penalty:
        return Penalty.plain(np.full(training.Z.shape[1], strength))

    def select(self, training: TrainingSet) -> Selection:
        fit = SparseFit(training, self.loss)
        strengths = _lengths(fit.slopes())
        largest = max(strengths.max(), 1e-300)
        fit.solve(self.penalty_for(training, self.penalty * largest))
        # Lengths that agree as far as they were solved go by the columns' own strengths.
        lengths = _lengths(fit.weights[:, :-1]).round(4)
        inside, outside = lengths + 1e-5 * strengths / largest, np.tanh(_lengths(fit.slopes())) - 1
        return ranked(np.where(lengths > 0, inside, outside))


class SparseFit:
    """`weights` are targets x columns, with the intercept's last. Only a logistic fit needs it."""

    def __init__(self, training: TrainingSet, loss: int) -> None:
        self.Z, self.loss = training.Z, loss
        n, d = self.Z.shape
        self.weights = np.zeros((training.outcome.width, d + 1))
        if loss == LOGISTIC:
            self.targets = tree_targets(training.outcome).T.copy()
            shares = self.targets.mean(axis=1).clip(1e-9, 1 - 1e-9)
            self.weights[:, -1] = np.log(shares / (1 - shares))
        else:
            residuals = training.outcome.residuals
            self.targets = residuals.T.copy() / max(np.linalg.norm(residuals) / n**0.5, 1e-300)
        self.fitted = self.weights[:, -1:].repeat(n, axis=1)

    def slopes(self) -> Floats:
        pulls = np.empty(self.fitted.shape)
        loss_pulls(self.targets, self.fitted, self.loss, pulls)
        return pulls @ self.Z

    def solve(self, penalty: Penalty) -> None:
        columns, exact = np.empty(0, dtype=np.int64), True
        while len(entering := self._entering(penalty, columns)) or not exact:
            columns, exact = np.sort(np.concatenate([columns, entering])), not len(entering)
            features = np.full((len(columns) + 1, len(self.Z)), float(self.loss == LOGISTIC))
            features[:-1] = self.Z.take(columns, axis=1).T
            places = np.append(columns, -1)
            weights, tolerance = self.weights.take(places, axis=1), EXACT if exact else ROUGH
            minimise(
                features,
                self.targets,
                self.loss,
                *penalty.on(columns),
                tolerance,
                weights,
                self.fitted,
            )
            self.weights[:, places] = weights

    def _entering(self, penalty: Penalty, columns: Ints) -> Ints:
        """The other columns that a step on all of them would move most. None, at the optimum."""
        lengths = _lengths(self.weights[:, :-1] + self.slopes())
        shrink(lengths, 1.0, *penalty, np.zeros(len(penalty.edges)), CHECK_SWEEPS)
        lengths[columns] = 0
        moved = np.flatnonzero(lengths > EXACT)
        most = max(len(columns), FIRST_BATCH)
        return moved if len(moved) <= most else moved[ranked(lengths[moved]).order[:most]]


def _lengths(weights: Floats) -> Floats:
    return np.asarray(np.sqrt(np.square(weights).sum(axis=0)))
