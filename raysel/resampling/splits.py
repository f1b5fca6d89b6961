"""Which rows a trial trains and tests on. Every draw is seeded by what it is for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.outcomes.base import Outcome
from raysel.resampling.patients import Patients

TRIAL, SHUFFLE, HEADLINE, TEST_SETS, FOLDS, CONFIRMATION = range(6)
MOST_REDRAWS = 100


class Split(NamedTuple):
    train: Ints  # a row is repeated as often as the bootstrap drew it
    test: Ints
    seed: int


@dataclass(frozen=True, eq=False)
class Splitter:
    outcome: Outcome
    groups: Ints
    seed: int
    resampling: str = "split"
    train_size: float = 0.7
    folds: int = 5
    given: tuple[tuple[Ints, Ints], ...] = ()  # a user's own training and test rows
    shuffle: int = 0  # which shuffle of the outcome this is; 0 for the real one
    untested: Ints | None = None  # rows that may train a model, but never judge one

    @cached_property
    def patients(self) -> Patients:
        return Patients(self.outcome.labels, self.groups, self.outcome.sites)

    def random(self, purpose: int, number: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose, self.shuffle, number])

    def trial(self, number: int) -> Split:
        random = self.random(TRIAL, number)
        if self.given:
            train, test = self.given[number]
        elif self.resampling == "site":
            return self.without(self.outcome.sites == number)
        else:
            times = self._times_trained_on(number, random)
            train, test = np.repeat(np.arange(len(times)), times), np.flatnonzero(times == 0)
        return Split(train, self.testable(test), int(random.integers(2**31)))

    def testable(self, rows: Ints) -> Ints:
        return rows if self.untested is None else rows[~np.isin(rows, self.untested)]

    def _times_trained_on(self, number: int, random: np.random.Generator) -> Ints:
        if self.resampling == "kfold":
            repeat, fold = divmod(number, self.folds)
            parts = self.patients.dealt(self.folds, self.random(FOLDS, repeat))
            return np.asarray(parts != fold, dtype=np.int64)
        labels = self.outcome.labels
        for _ in range(MOST_REDRAWS):
            if self.resampling == "split":
                times = self.patients.split(self.train_size, random).astype(np.int64)
            else:
                times = self.patients.bootstrap(random)
            tested = np.bincount(labels, times == 0)
            if ((tested > 0) & (tested < np.bincount(labels))).sum() == len(np.unique(labels)):
                break
        return times

    def without(self, tested: Flags) -> Split:
        """Train on the patients who have no row among those `tested`."""
        train = np.flatnonzero(~np.isin(self.groups, self.groups[tested]))
        return Split(train, self.testable(np.flatnonzero(tested)), self.seed % 2**31)

    def shuffled(self, number: int) -> Splitter:
        """The same rows, with outcomes exchanged between whole patients of a site."""
        random, patients = self.random(SHUFFLE, number), self.patients
        sizes = np.bincount(patients.of_row)
        starts = sizes.cumsum() - sizes
        donor = self._donors(sizes, random)[patients.of_row]
        # A patient's rows, in random order, take evenly spaced ones of the donor's sorted rows.
        place = np.argsort(np.lexsort((random.random(len(donor)), patients.of_row)))
        along = (place - starts[patients.of_row]) / np.maximum(sizes[patients.of_row] - 1, 1)
        along = np.where(sizes[patients.of_row] > 1, along, 0.5)
        rising = np.lexsort((self.outcome.y, self.outcome.labels, patients.of_row))
        rows = rising[starts[donor] + np.round(along * (sizes[donor] - 1)).astype(np.int64)]
        outcome = replace(self.outcome.take(rows), sites=self.outcome.sites)
        return replace(self, outcome=outcome, shuffle=number)

    def _donors(self, sizes: Ints, random: np.random.Generator) -> Ints:
        """Whose outcome each patient takes. Only one with several rows can take mixed labels."""
        patients, donors = self.patients, np.empty(len(sizes), dtype=np.int64)
        for site in np.unique(patients.site):
            members = np.flatnonzero(patients.site == site)
            mixed = members[patients.mixed[members]]
            takers = random.choice(members[sizes[members] > 1], len(mixed), replace=False)
            donors[takers] = mixed
            donors[np.setdiff1d(members, takers)] = random.permutation(np.setdiff1d(members, mixed))
        return donors
