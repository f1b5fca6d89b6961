"""What a kind of outcome says of a frozen model's predictions."""

from typing import Any, ClassVar, TypedDict

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.data.dataset import Dataset
from raysel.metrics.interval import Interval
from raysel.metrics.validation import Validation
from raysel.models.frozen import Model
from raysel.outcome_kinds import class_of
from raysel.outcomes.base import Outcome, outcome_class
from raysel.validation.predicted import Predicted


class SharedFigures(TypedDict):
    n_samples: int
    metric: str
    performance: Interval


class Validator:
    """As it stands, it gives the outcome's metric alone."""

    baselines_move_details: ClassVar[bool] = True  # as they do an error or a sensitivity

    def __init__(self, model: Model) -> None:
        self.model = model

    def outcome(self, y: Any, event: Flags | None, sites: Ints) -> Outcome:
        """Of the rows that judge the model."""
        data = Dataset(np.empty((len(y), 0)), y, sites, (), self.model.classes, event=event)
        return outcome_class(self.model.outcome).of(data, sites)

    def validation(self, predicted: Predicted) -> Validation:
        return Validation(**self.shared_figures(predicted))

    def shared_figures(self, predicted: Predicted) -> SharedFigures:
        outcome = predicted.outcome
        return SharedFigures(
            n_samples=len(outcome), metric=outcome.metric, performance=predicted.performance
        )


def validator_of(model: Model) -> Validator:
    validator: Validator = class_of(model.outcome, "validator")(model)
    return validator
