"""One external cohort: how the frozen model does on it, and how it differs from training."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats
from raysel.data.cohort import Cohort
from raysel.metrics.validation import Measure, Validation
from raysel.models.formula import variables
from raysel.models.frozen import Model
from raysel.models.predictors import TrustedPickle
from raysel.study.description import codes_in, describe
from raysel.study.predicted import Predicted, on_cohort, with_outcome
from raysel.study.result import Description, StoredResult
from raysel.study.signature import MOST_DESCRIBED
from raysel.study.validation import validate

LARGE_SHIFT = 0.5  # standard deviations


class Shift(NamedTuple):
    name: str
    shift: float  # of the median, or of an indicator's share, in training's standard deviations
    outside: float  # the share of rows beyond the range that the model holds values within


@dataclass(frozen=True, eq=False)
class External:
    name: str
    validation: Validation
    predicted: Predicted
    clinical: Predicted | None  # by the clinical variables alone
    description: Description
    shifts: list[Shift]
    is_training: bool  # these are the rows that the model was fitted to
    notes: tuple[str, ...]  # they may name patients, so they are for the terminal alone

    def measures(self) -> list[Measure]:
        found, name = self.validation, self.predicted.outcome.metric_name
        name = name[0].upper() + name[1:]
        optional = (
            ("pooled", f"{name}, across sites too", found.pooled),
            ("clinical_only", f"{name} of the clinical variables alone", found.clinical_only),
            ("added_value", "Added by the features", found.added_value),
        )
        return [
            Measure(
                found.metric, name + (" within sites" if found.pooled else ""), found.performance
            ),
            *(Measure(key, label, estimate) for key, label, estimate in optional if estimate),
            *found.measures(),
        ]


def judged(
    result: StoredResult, model: Model, cohort: Cohort
) -> tuple[Predicted, Predicted | None]:
    """The predictions of the model, and of the clinical one, for the rows that have an outcome."""
    rows, clinical = with_outcome(model, cohort), result.clinical_model
    if clinical is None:
        return on_cohort(model, cohort, rows), None
    if isinstance(model.predictor, TrustedPickle):  # they came from one folder
        clinical = clinical.trusted()
    without_features = replace(cohort, X=cohort.X[:, :0])
    return on_cohort(model, cohort, rows), on_cohort(clinical, without_features, rows)


def external(name: str, result: StoredResult, model: Model, cohort: Cohort) -> External:
    rows, (predicted, clinical) = with_outcome(model, cohort), judged(result, model, cohort)
    columns = dict(zip(model.covariates, cohort.covariates[rows].T, strict=True))
    columns |= zip(model.features[:MOST_DESCRIBED], cohort.X[rows].T, strict=False)
    outcome, groups = predicted.outcome, predicted.groups
    codes = result.cohort.codes if result.cohort else {}
    return External(
        name=name,
        validation=validate(model, predicted, clinical),
        predicted=predicted,
        clinical=clinical,
        description=describe(outcome, groups, model.classes, result.target, columns, codes),
        shifts=_shifts(model, columns),
        is_training=model.was_trained_on(cohort),
        notes=cohort.notes,
    )


def _shifts(model: Model, columns: dict[str, Floats]) -> list[Shift]:
    """Of the values as they were read, before any harmonising."""
    recipe = model.recipe
    scalings = recipe.scaling, recipe.covariate_scaling.take(recipe.clinical)
    medians = np.concatenate([scaling.fill for scaling in scalings])
    means = np.concatenate([scaling.mean for scaling in scalings])
    shifts = []
    for term, median, mean in zip(variables(model), medians, means, strict=True):
        values = columns.get(term.name, np.empty(0))
        if not len(values := values[~np.isnan(values)]):
            continue
        # The median of two values says little.
        two_valued = bool(codes_in(values))
        moved = values.mean() - mean if two_valued else np.median(values) - median
        slack = 1e-9 * term.unit
        outside = np.mean((values < term.low - slack) | (values > term.high + slack))
        clipped = np.isfinite(term.low) and not two_valued
        shifts.append(Shift(term.name, moved / term.unit, float(outside) if clipped else np.nan))
    return shifts
