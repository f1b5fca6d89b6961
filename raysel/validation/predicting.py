"""An external cohort's predictions, and the winner's held-out ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.cohort import Cohort
from raysel.errors import InputError
from raysel.models.frozen import Model
from raysel.models.limits import implausible_rows
from raysel.outcomes.base import Outcome
from raysel.outcomes.baselines import sums_by
from raysel.resampling.patients import Patients
from raysel.study.result.stored import StoredResult
from raysel.validation.predicted import Predicted
from raysel.validation.validator import validator_of

FOLDS = 5


def with_outcome(model: Model, cohort: Cohort) -> Ints:
    """The rows that can judge the model."""
    if cohort.y is None:
        raise InputError("Validation needs the outcome column.")
    usable = cohort.has_outcome & ~cohort.blank
    if not usable.any():
        _, reasons = implausible_rows(model.limits, model.covariates, cohort.covariates)
        raise InputError(
            " ".join(reasons) or "No row has both an outcome and any of the model's features."
        )
    return np.flatnonzero(usable)


def on_cohort(model: Model, cohort: Cohort, rows: Ints) -> Predicted:
    """A study that compared patients within sites does so here too."""
    sites = np.zeros_like(rows)
    if model.site_column and cohort.sites:
        sites = np.unique(np.array(cohort.sites)[rows], return_inverse=True)[1]
    event = None if cohort.event is None else cohort.event[rows]
    outcome, decisions = (
        validator_of(model).outcome(cohort.y[rows], event, sites),
        model.decide(cohort)[rows],
    )
    expected = model.link.expected(decisions, model.site_numbers(cohort)[rows], outcome.horizon)
    groups = cohort.groups[rows]
    return Predicted(outcome, decisions, decisions, expected, rows, groups, np.zeros_like(rows))


def held_out(result: StoredResult, method: str | None = None) -> Predicted:
    """A method's predictions in all trials; the winner's by default."""
    assert result.model
    records = result.records.filter(np.array(result.records["method"]) == (method or result.best))

    def stacked(name: str) -> Any:
        if name not in records.column_names:
            return None
        return records[name].combine_chunks().flatten().to_numpy(zero_copy_only=False)

    groups, sites = stacked("test_patients").astype(np.int64), stacked("test_sites")
    sites = np.zeros_like(groups) if sites is None else sites.astype(np.int64)
    y = stacked(result.outcome_type.recorded_as)
    y = y.astype(np.result_type(y, np.int64))
    outcome = validator_of(result.model).outcome(y, stacked("test_events"), sites)
    decisions = stacked("test_scores").reshape(len(y), -1).astype(np.float64)
    lengths = records["test_patients"].combine_chunks().value_lengths().to_numpy()
    trials = np.repeat(np.arange(len(lengths)), lengths)
    link = result.model.link
    if len(link.baselines):
        shifted, expected = cross_calibrated(outcome, decisions, groups)
    elif link.is_cross_fitted:
        shifted, expected = cross_calibrated(outcome.pooled(), decisions, groups)
    else:
        shifted, expected = decisions, link.expected(decisions, sites, outcome.horizon)
    return Predicted(outcome, decisions, shifted, expected, stacked("test_rows"), groups, trials)


def winners_row(result: StoredResult, predicted: Predicted) -> dict[str, Any]:
    """Its row of the summary, with the sites' baselines in the figures that they move."""
    assert result.model
    if not (len(result.model.link.baselines) and validator_of(result.model).baselines_move_details):
        return result.row()
    return result.row() | replace(predicted, decisions=predicted.shifted).details()


def cross_calibrated(outcome: Outcome, decisions: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Decisions with baselines, and predictions, from a link that was fitted on other patients."""
    folds = Patients(outcome.labels, groups, outcome.sites).dealt(FOLDS, np.random.default_rng(0))
    means = sums_by(decisions, groups) / np.maximum(np.bincount(groups), 1)[:, None]
    shifted, expected = [], []
    for fold in np.unique(folds):
        in_fold, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        once = others[np.unique(groups[others], return_index=True)[1]]
        link = outcome.take(once).fit_link(
            means[groups[once]], outcome.take(others), decisions[others]
        )
        shifted.append(link.with_baselines(decisions[in_fold], outcome.sites[in_fold]))
        expected.append(link.expected(shifted[-1], outcome.sites[in_fold], outcome.horizon))
    places = np.argsort(np.argsort(folds, kind="stable"))
    return np.concatenate(shifted)[places], np.concatenate(expected)[places]
