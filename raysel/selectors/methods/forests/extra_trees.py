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
        forest = (
            ExtraTreesClassifier(class_weight="balanced")
            if training.has_classes
            else ExtraTreesRegressor(max_features="sqrt")
        ).set_params(n_estimators=self.n_estimators, random_state=training.seed)
        return ranked(forest.fit(training.upright(), tree_target(training)).feature_importances_)


def tree_target(training: TrainingSet) -> Any:
    return training.y if training.has_classes else training.outcome.residuals[:, 0]
