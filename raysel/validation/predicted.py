"""Predictions beside their outcomes: an external cohort's, or the winner's held-out ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.cohort import Cohort
from raysel.data.dataset import Dataset
from raysel.errors import InputError
from raysel.metrics.survival import status_at
from raysel.models.frozen import Model
from raysel.models.limits import implausible_rows
from raysel.outcomes import outcome_class
from raysel.outcomes.base import Link, Outcome
from raysel.outcomes.baselines import sums_by
from raysel.outcomes.classes.outcome import LogOdds
from raysel.outcomes.multiclass.outcome import Softmax
from raysel.outcomes.survival.outcome import Hazard, Survival
from raysel.resampling.patients import Patients
from raysel.study.result.stored import StoredResult

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Predicted:
    """Held-out rows stand once for each trial that tested them."""

    outcome: Outcome
    decisions: Floats  # by which rows are ranked
    shifted: Floats  # with the sites' baselines: those by which rows are called
    # A value; or the probability of the positive class, of each class, or of an event in time.
    expected: Floats
    rows: Ints  # each row's position in its table
    groups: Ints  # each row's patient
    trials: Ints  # all 0 for a cohort

    @cached_property
    def first_rows(self) -> Ints:
        """A row for each patient."""
        return np.unique(self.groups, return_index=True)[1]

    @property
    def n_patients(self) -> int:
        return len(self.first_rows)

    @cached_property
    def status(self) -> tuple[Ints, Floats]:
        """For two classes, or survival at its horizon: who is a case, and each row's weight."""
        outcome = self.outcome
        if isinstance(outcome, Survival):
            return status_at(outcome.horizon, outcome.y, outcome.event)
        return outcome.y, np.ones(len(outcome))

    @property
    def strata(self) -> Ints:
        """Scores are compared only within a trial and a site."""
        return np.asarray(self.trials * (self.outcome.sites.max() + 1) + self.outcome.sites)

    @property
    def has_cases_and_controls(self) -> bool:
        case, weights = self.status
        return len(np.unique(case[weights > 0])) == 2


def with_outcome(model: Model, cohort: Cohort) -> Ints:
    """The rows that can judge the model."""
    if cohort.y is None:
        raise InputError("Validation needs the outcome column.")
    known = (cohort.y >= 0) if model.classes else ~np.isnan(cohort.y)
    if not (known & ~cohort.blank).any():
        _, reasons = implausible_rows(model.limits, model.covariates, cohort.covariates)
        raise InputError(
            " ".join(reasons) or "No row has both an outcome and any of the model's features."
        )
    return np.flatnonzero(known & ~cohort.blank)


def on_cohort(model: Model, cohort: Cohort, rows: Ints) -> Predicted:
    """A study that compared patients within sites does so here too."""
    sites = np.zeros_like(rows)
    if model.site_column and cohort.sites:
        sites = np.unique(np.array(cohort.sites)[rows], return_inverse=True)[1]
    event = None if cohort.event is None else cohort.event[rows]
    outcome, decisions = _outcome(model, cohort.y[rows], event, sites), model.decide(cohort)[rows]
    expected = _expected(model.link, decisions, model.site_numbers(cohort)[rows], outcome)
    groups = cohort.groups[rows]
    return Predicted(outcome, decisions, decisions, expected, rows, groups, np.zeros_like(rows))


def held_out(result: StoredResult, method: str | None = None) -> Predicted:
    """A method's predictions in all trials; the winner's by default."""
    assert result.model
    records = result.records.filter(np.array(result.records["method"]) == (method or result.best))

    def stacked(name: str) -> Any:
        if f"test_{name}" not in records.column_names:
            return None
        return records[f"test_{name}"].combine_chunks().flatten().to_numpy(zero_copy_only=False)

    groups, sites = stacked("patients").astype(np.int64), stacked("sites")
    sites = np.zeros_like(groups) if sites is None else sites.astype(np.int64)
    if result.classes:
        y = stacked("labels").astype(np.int64)
    else:
        y = stacked("times" if result.event else "values").copy()
    outcome = _outcome(result.model, y, stacked("events"), sites)
    decisions = stacked("scores").reshape(len(y), -1).astype(np.float64)
    lengths = records["test_patients"].combine_chunks().value_lengths().to_numpy()
    trials = np.repeat(np.arange(len(lengths)), lengths)
    link = result.model.link
    if len(link.baselines):
        shifted, expected = cross_calibrated(outcome, decisions, groups)
    elif isinstance(link, LogOdds | Hazard):
        shifted, expected = cross_calibrated(outcome.pooled(), decisions, groups)
    else:
        shifted, expected = decisions, _expected(link, decisions, sites, outcome)
    return Predicted(outcome, decisions, shifted, expected, stacked("rows"), groups, trials)


def winners_row(result: StoredResult, predicted: Predicted) -> dict[str, Any]:
    """Its row of the summary, with the sites' baselines in the figures that they move."""
    assert result.model
    if not len(result.model.link.baselines) or isinstance(predicted.outcome, Survival):
        return result.row()
    details = predicted.outcome.details(predicted.shifted[None])
    return result.row() | {name: float(value) for name, [value] in details.items()}


def cross_calibrated(outcome: Outcome, decisions: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Decisions with baselines, and predictions, from a link that was fitted on other patients."""
    folds = Patients(outcome.labels, groups, outcome.sites).dealt(FOLDS, np.random.default_rng(0))
    means = sums_by(decisions, groups) / np.maximum(np.bincount(groups), 1)[:, None]
    shifted, expected = [], []
    for fold in np.unique(folds):
        own, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        once = others[np.unique(groups[others], return_index=True)[1]]
        link = outcome.take(once).fit_link(
            means[groups[once]], outcome.take(others), decisions[others]
        )
        shifted.append(link.with_baselines(decisions[own], outcome.sites[own]))
        expected.append(_expected(link, shifted[-1], outcome.sites[own], outcome))
    places = np.argsort(np.argsort(folds, kind="stable"))
    return np.concatenate(shifted)[places], np.concatenate(expected)[places]


def _outcome(model: Model, y: Any, event: Any, sites: Ints) -> Outcome:
    if isinstance(model.link, Hazard):  # the model's times, though this follow-up may be shorter
        return Survival(y, sites, event=event, times=tuple(np.sort(model.link.times).tolist()))
    data = Dataset(np.empty((len(y), 0)), y, sites, (), model.classes)
    return outcome_class(model.outcome).of(data, sites)


def _expected(link: Link, decisions: Floats, sites: Ints, outcome: Outcome) -> Floats:
    if isinstance(link, Hazard) and isinstance(outcome, Survival):
        return 1 - link.survival(decisions, sites, np.array([outcome.horizon]))[:, 0]
    if isinstance(link, Softmax):
        return link.probabilities(decisions)
    return link.probabilities(decisions[:, 0]) if isinstance(link, LogOdds) else decisions[:, 0]
