"""Predictions beside their outcomes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.interval import Interval
from raysel.metrics.validation import patients_among
from raysel.outcomes.base import Outcome
from raysel.outcomes.risk import HasRisk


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
        """Who is a case, and each row's weight."""
        assert isinstance(self.outcome, HasRisk)
        return self.outcome.status()

    def observed_risk(self, rows: Ints) -> Interval:
        outcome = self.outcome.take(rows)
        assert isinstance(outcome, HasRisk)
        return outcome.observed_risk(patients_among(rows, self.groups))

    @cached_property
    def performance(self) -> Interval:
        return self.outcome.measured(self.decisions, self.groups)

    def details(self) -> dict[str, float]:
        """The outcome's further metrics."""
        stacked = self.outcome.details(self.decisions[None])
        return {name: float(value) for name, [value] in stacked.items()}

    @property
    def strata(self) -> Ints:
        """Scores are compared only within a trial and a site."""
        return np.asarray(self.trials * (self.outcome.sites.max() + 1) + self.outcome.sites)

    @property
    def has_cases_and_controls(self) -> bool:
        case, weights = self.status
        return len(np.unique(case[weights > 0])) == 2
