"""What fits a model to chosen features, and to the clinical variables after them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import ClassVar, NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.subsets import unpadded
from raysel.models.predictors import Predictor
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.preprocessing.clipping import Clipping


class Fit(NamedTuple):
    predictor: Predictor
    clipping: Clipping | None = None  # of the features, before the predictor sees them

    def decide(self, features: Floats, clinical: Floats) -> Floats:
        """Rows x the outcome's width."""
        if self.clipping:
            features = self.clipping.apply(features)
        return self.predictor.decide(np.hstack([features, clinical])).reshape(len(features), -1)


class TestRows(NamedTuple):
    features: Callable[[Ints], Floats]  # given columns of the training set
    clinical: Floats


class Learner(ABC):
    outcomes: ClassVar[Collection[str]] = EVERY_OUTCOME
    needs_features: ClassVar[bool] = False  # the clinical variables alone will not do
    quick: ClassVar[bool] = False  # enough to try many sizes

    @abstractmethod
    def fit(self, training: TrainingSet, columns: Ints) -> Fit: ...

    def decide_each(self, training: TrainingSet, subsets: Ints, test: TestRows) -> Floats:
        """The test rows' decisions under a fit to each row of `subsets`, which is padded."""
        return np.array(
            [
                self.fit(training, columns).decide(test.features(columns), test.clinical)
                for columns in map(unpadded, subsets)
            ]
        )
