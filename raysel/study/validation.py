"""A frozen model on patients whose outcome is known."""

from dataclasses import dataclass, replace

import numpy as np

from raysel.data.cohort import Cohort
from raysel.data.dataset import Dataset
from raysel.errors import InputError
from raysel.metrics.interval import Interval
from raysel.metrics.validation import Validation, validation
from raysel.models.frozen import Model
from raysel.outcomes import outcome_class
from raysel.outcomes.classes import LogOdds


@dataclass(frozen=True)
class Performance:
    n_samples: int
    metric: str
    performance: Interval
    details: dict[str, float]


def validate(model: Model, cohort: Cohort) -> Validation | Performance:
    if cohort.y is None:
        raise InputError("Validation needs the outcome column.")
    known = np.flatnonzero(
        ((cohort.y >= 0) if model.classes else ~np.isnan(cohort.y)) & ~cohort.blank
    )
    if not len(known):
        raise InputError("No row has both an outcome and any of the model's features.")
    decisions, y, groups = model.decide(cohort)[known], cohort.y[known], cohort.groups[known]
    if isinstance(model.link, LogOdds):
        predicted = model.link.probabilities(decisions[:, 0])
        return validation(decisions[:, 0], predicted, model.threshold, y, groups)
    data = Dataset(cohort.X[known], y, groups, model.features, model.classes)
    if cohort.event is not None:
        data = replace(data, event=cohort.event[known])
    outcome = outcome_class(model.outcome).of(data, np.zeros_like(groups))
    details = {name: float(value[0]) for name, value in outcome.details(decisions[None]).items()}
    return Performance(len(y), outcome.metric, outcome.measured(decisions, groups), details)
