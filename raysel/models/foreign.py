"""A user's own scikit-learn estimator, as the study's model."""

from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.subsets import unpadded
from raysel.models.learner import Fit, Learner, TestRows
from raysel.models.predictors import Linear, Pickled, Predictor, decisions_of
from raysel.models.subsets import seeded_clone
from raysel.models.training import TrainingSet


@dataclass(frozen=True, eq=False)
class ForeignLearner(Learner):
    """It sees the chosen features, and then the clinical variables, standardised."""

    estimator: Any

    def fit(self, training: TrainingSet, columns: Ints) -> Fit:
        fitted, Z = self._fitted(training, columns)
        return Fit(_as_numbers(fitted, Z, training.outcome.width))

    def decide_each(self, training: TrainingSet, subsets: Ints, test: TestRows) -> Floats:
        decisions = []
        for columns in map(unpadded, subsets):
            new = np.hstack([test.features(columns), test.clinical])
            fitted, _ = self._fitted(training, columns)
            decisions.append(decisions_of(fitted, new, training.outcome.width))
        return np.array(decisions)

    def _fitted(self, training: TrainingSet, columns: Ints) -> tuple[Any, Floats]:
        Z = np.hstack([training.Z.take(columns, axis=1), training.rows.clinical])
        model = seeded_clone(self.estimator, training.seed)
        return model.fit(Z.copy(), training.outcome.as_target()), Z


def _as_numbers(fitted: Any, Z: Floats, width: int) -> Predictor:
    """A formula if the estimator is one, as a stored model should run no code. Else its pickle."""
    import cloudpickle

    origin = decisions_of(fitted, np.zeros((1, Z.shape[1])), width)[0]
    slopes = decisions_of(fitted, np.eye(Z.shape[1]), width) - origin
    probes = np.vstack([Z, 3 * Z])
    if np.allclose(decisions_of(fitted, probes, width), probes @ slopes + origin, 1e-7, 1e-9):
        return Linear.of(slopes, origin)
    return Pickled(b64encode(cloudpickle.dumps(fitted)).decode(), width).trusted()
