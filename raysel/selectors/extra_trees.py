from typing import Any

from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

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


@parameters
class ExtraTrees(Method):
    """Impurity importance in scikit-learn's extremely randomised trees."""

    n_estimators: Count = 200
    random_state: Seed = 0

    outcomes = EVERY_OUTCOME
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        forest = (
            ExtraTreesClassifier(class_weight="balanced")
            if training.has_classes
            else ExtraTreesRegressor(max_features="sqrt")
        ).set_params(n_estimators=self.n_estimators, random_state=training.seed)
        return ranked(forest.fit(training.upright(), tree_target(training)).feature_importances_)


def tree_target(training: TrainingSet) -> Any:
    return training.y if training.has_classes else training.outcome.residuals[:, 0]
