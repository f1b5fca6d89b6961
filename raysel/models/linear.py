"""Linear models for every kind of outcome: raysel's default, and the paper's plain ridge."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels import linear
from raysel.kernels.subsets import renumber, unpadded
from raysel.models.clinical import clinical_penalties
from raysel.models.learner import Fit, Learner, TestRows
from raysel.models.predictors import Linear
from raysel.models.training import TrainingSet
from raysel.models.winners_curse import deflate
from raysel.preprocessing.clipping import Clipping, fit_clipping

MOST_COLUMNS = 250  # more are no signature, and get ridge regression on the outcome's residuals


class Weights(NamedTuple):
    """One model for each subset, over all the subsets' columns and the clinical variables."""

    coefficients: Floats  # subsets x columns x the outcome's width
    intercepts: Floats


def fit_weights(
    training: TrainingSet,
    features: Floats,
    penalty: float,
    robust: bool,
    subsets: Ints | None = None,
    one_penalty: bool = False,
) -> Weights:
    """`features` has the training set's rows. `subsets` of its columns are padded with -1.

    Clinical columns have penalties of their own, unless there is to be `one_penalty`.
    """
    outcome, clinical = training.outcome, training.rows.clinical
    count, Z = features.shape[1], features
    penalties = np.empty(count + clinical.shape[1])
    penalties.fill(penalty)
    padded = np.arange(count)[None] if subsets is None else subsets
    if clinical.shape[1]:
        Z = np.concatenate([features, clinical], axis=1)
        if not one_penalty:
            penalties[count:] = clinical_penalties(training.rows)
        padded = np.hstack([np.tile(np.arange(count, Z.shape[1]), (len(padded), 1)), padded])

    if count <= MOST_COLUMNS:
        coefficients = outcome.linear_fits(Z, penalties, padded, count if robust else 0)
    else:
        coefficients = np.zeros((len(padded), Z.shape[1], outcome.width))
        for fitted, columns in zip(coefficients, padded, strict=True):
            used = unpadded(columns)
            ridge = linear.RidgeSolver(outcome.within_sites(Z[:, used]))
            fitted[used] = ridge.weights(outcome.residuals, penalties[used])
    if robust and outcome.is_regression and count:
        deflate(training, features, coefficients[:, :, 0])
    return Weights(coefficients, outcome.intercepts(Z @ coefficients))


class LinearLearner(Learner):
    """Fits all sizes of a method at once."""

    quick = True

    @abstractmethod
    def _fit(
        self, training: TrainingSet, columns: Ints, subsets: Ints | None = None
    ) -> tuple[Weights, Clipping | None]:
        """To these columns of the training set, or to each of the subsets of them."""

    def fit(self, training: TrainingSet, columns: Ints) -> Fit:
        weights, clipping = self._fit(training, columns)
        return Fit(Linear.of(weights.coefficients[0], weights.intercepts[0]), clipping)

    def decide_each(self, training: TrainingSet, subsets: Ints, test: TestRows) -> Floats:
        places = np.empty_like(subsets)
        columns = renumber(subsets, places)
        weights, clipping = self._fit(training, columns, places)
        Z = clipping.apply(test.features(columns)) if clipping else test.features(columns)
        if test.clinical.shape[1]:
            Z = np.concatenate([Z, test.clinical], axis=1)
        decisions: Floats = Z @ weights.coefficients + weights.intercepts[:, None]
        return decisions


@dataclass(frozen=True)
class Shrunk(LinearLearner):
    """a shrunk linear model on clipped features, in which each keeps its own direction"""

    shrinkage: float | None = None  # the ridge penalty; the outcome's own if None

    def _fit(
        self, training: TrainingSet, columns: Ints, subsets: Ints | None = None
    ) -> tuple[Weights, Clipping | None]:
        features = training.Z.T[columns]
        clipping = fit_clipping(features)
        penalty = self.shrinkage or training.outcome.shrinkage
        return fit_weights(training, features.T, penalty, True, subsets), clipping


@dataclass(frozen=True)
class Ridge(LinearLearner):
    """ridge regression"""

    alpha: float = 1.0

    def _fit(
        self, training: TrainingSet, columns: Ints, subsets: Ints | None = None
    ) -> tuple[Weights, Clipping | None]:
        features = training.Z.take(columns, axis=1)
        return fit_weights(training, features, self.alpha, False, subsets, one_penalty=True), None
