"""One external cohort: how the frozen model does on it, and how it differs from training."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.cohort import Cohort
from raysel.metrics.validation import Measure, Validation
from raysel.models.equations import variables
from raysel.models.frozen import Model
from raysel.models.predictors import TrustedPickle
from raysel.preprocessing.scaling import rows_without_gaps
from raysel.study.closing.description import codes_in, describe
from raysel.study.closing.signature import MOST_DESCRIBED
from raysel.study.result.entries import Description
from raysel.study.result.stored import StoredResult
from raysel.validation.added_value import added_value
from raysel.validation.predicted import Predicted
from raysel.validation.predicting import on_cohort, with_outcome
from raysel.validation.validator import validator_of

LARGE_SHIFT = 0.5  # standard deviations
EMPTY = 0.8  # the share of gaps from which a feature counts as empty
MORE_GAPS = 0.25  # of the features' values, beyond training's share: then it is another model
MOSTLY_TRAINING = 0.9  # of the rows; the rest were probably only rounded differently


class ExternalVerdict(StrEnum):
    """What a cohort shows. It is decided here, and every output reads it."""

    TRAINING = "training rows"
    UNDEFINED = "no figure"
    INCOMPLETE = "features missing"
    WORSE = "worse than chance"
    UNCLEAR = "not clearly better than chance"
    BETTER = "better than chance"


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
    training_rows: int  # that were recognised, and left out
    complete_rows: int  # with every covariate
    gaps: dict[str, float]  # each feature's share of missing values
    notes: tuple[str, ...]  # they may name patients, so they are for the terminal alone

    @property
    def verdict(self) -> ExternalVerdict:
        return ExternalVerdict(self.validation.verdict)

    def measures(self) -> list[Measure]:
        found, name = self.validation, self.predicted.outcome.metric_name
        name = name[0].upper() + name[1:]
        within = " within sites" if found.pooled else ""
        measures = [Measure(found.metric, name + within, found.performance)]
        if found.pooled:
            measures.append(Measure("pooled", f"{name}, across sites too", found.pooled))
        if found.clinical_only and found.added_value:
            alone = f"{name} of the clinical variables alone"
            measures.append(Measure("clinical_only", alone, found.clinical_only))
            measures.append(
                Measure("added_value", "Added by the features", found.added_value, "signed")
            )
        return [*measures, *found.measures()]


def external(name: str, result: StoredResult, model: Model, cohort: Cohort) -> External:
    rows = with_outcome(model, cohort)
    trained = np.full(len(rows), model.was_trained_on(cohort))
    if result.fingerprints:
        trained |= result.fingerprints.matches(cohort.X[rows], cohort.groups[rows])
    is_training = trained.mean() >= MOSTLY_TRAINING
    rows = rows if is_training else rows[~trained]
    predicted, clinical = on_cohort(model, cohort, rows), _clinical(result, model, cohort, rows)
    found = _validation(model, predicted, clinical, cohort)
    gaps = dict(zip(model.features, np.isnan(cohort.X[rows]).mean(axis=0).tolist(), strict=True))
    verdict = ExternalVerdict.TRAINING if is_training else _verdict(result, found, gaps)
    adds = found.adds and verdict is ExternalVerdict.BETTER
    columns = dict(zip(model.covariates, cohort.covariates[rows].T, strict=True))
    columns |= zip(model.features[:MOST_DESCRIBED], cohort.X[rows].T, strict=False)
    outcome, groups = predicted.outcome, predicted.groups
    codes = result.cohort.codes if result.cohort else {}
    return External(
        name=name,
        validation=replace(found, verdict=verdict.value, adds=adds),
        predicted=predicted,
        clinical=clinical,
        description=describe(outcome, groups, model.classes, result.target, columns, codes),
        shifts=_shifts(model, columns),
        training_rows=len(trained) - len(rows),
        complete_rows=len(rows_without_gaps(cohort.covariates[rows])),
        gaps=gaps,
        notes=cohort.notes,
    )


def _validation(
    model: Model, predicted: Predicted, clinical: Predicted | None, cohort: Cohort
) -> Validation:
    """`clinical` holds the predictions of the clinical variables alone, for the same rows."""
    outcome, validator = predicted.outcome, validator_of(model)
    found = validator.validation(predicted)
    if has_sites := outcome.sites.any():
        pooled = outcome.pooled().measured(predicted.decisions, predicted.groups)
        found = replace(found, performance=predicted.performance, pooled=pooled)
    if clinical:
        alone = clinical.performance if has_sites else validator.validation(clinical).performance
        lead, adds = added_value(
            predicted, clinical, cohort.covariates[predicted.rows], cohort.X[predicted.rows]
        )
        found = replace(found, clinical_only=alone, added_value=lead, adds=adds)
    return found


def _clinical(result: StoredResult, model: Model, cohort: Cohort, rows: Ints) -> Predicted | None:
    if (clinical := result.clinical_model) is None:
        return None
    if isinstance(model.predictor, TrustedPickle):  # they came from one folder
        clinical = clinical.trusted()
    return on_cohort(clinical, replace(cohort, X=cohort.X[:, :0]), rows)


def _verdict(result: StoredResult, found: Validation, gaps: dict[str, float]) -> ExternalVerdict:
    if math.isnan(found.performance.value):
        return ExternalVerdict.UNDEFINED
    described = result.cohort.characteristics if result.cohort else ()
    in_training = [
        1 - variable.known[0] / result.n_samples for variable in described if variable.name in gaps
    ]
    if np.mean(list(gaps.values())) >= np.mean(in_training or [0]) + MORE_GAPS:
        return ExternalVerdict.INCOMPLETE
    if found.performance.high < result.outcome_type.chance:
        return ExternalVerdict.WORSE
    is_better = found.performance.low > result.outcome_type.chance
    return ExternalVerdict.BETTER if is_better else ExternalVerdict.UNCLEAR


def _shifts(model: Model, columns: dict[str, Floats]) -> list[Shift]:
    """Of the values as they were read, before any harmonising."""
    recipe = model.recipe
    scalings = recipe.scaling, recipe.covariate_scaling.take(recipe.clinical[: len(model.clinical)])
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
