"""Which rows a trial trains and tests on. Every draw is seeded by what it is for."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from raysel.arrays import Ints
from raysel.scoring.patients import MIXED, Patients

TRIAL, SHUFFLE, HEADLINE, TEST_SETS = range(4)


class Split(NamedTuple):
    train: Ints  # a row is repeated as often as the bootstrap drew it
    test: Ints
    seed: int


@dataclass(frozen=True, eq=False)
class Splitter:
    y: Ints
    groups: Ints
    seed: int
    resampling: str
    train_size: float
    shuffle: int = 0  # which shuffle of the labels `y` is; 0 for the real ones

    @cached_property
    def patients(self) -> Patients:
        return Patients(self.y, self.groups)

    def random(self, purpose: int, number: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose, self.shuffle, number])

    def trial(self, number: int) -> Split:
        random = self.random(TRIAL, number)
        while True:
            if self.resampling == "split":
                times = self.patients.split(self.train_size, random).astype(np.int64)
            else:
                times = self.patients.bootstrap(random)[0]
            test = np.flatnonzero(times == 0)
            if self.resampling == "split" or 0 < self.y[test].sum() < len(test):
                train = np.repeat(np.arange(len(times)), times)
                return Split(train, test, int(random.integers(2**31)))

    def without(self, test: Ints) -> Split:
        """Train on the patients who have no row in `test`."""
        train = np.flatnonzero(~np.isin(self.groups, self.groups[test]))
        return Split(train, test, self.seed % 2**31)

    def shuffled(self, number: int) -> "Splitter":
        """The same rows with labels exchanged between whole patients."""
        random, patients = self.random(SHUFFLE, number), self.patients
        if not len(mixed := patients.strata[MIXED]):
            y = random.permutation(patients.stratum // 2)[patients.of_row]
        else:
            # Each takes another's share of positive rows. A mixed share needs two rows or more.
            sizes = np.bincount(patients.of_row)
            shares = np.bincount(patients.of_row, self.y) / sizes
            takers = random.choice(np.flatnonzero(sizes > 1), len(mixed), replace=False)
            positives = np.empty(patients.count)
            positives[takers] = (shares[mixed] * sizes[takers]).round().clip(1, sizes[takers] - 1)
            others = np.setdiff1d(np.arange(patients.count), takers)
            positives[others] = random.permutation(np.delete(shares, mixed)) * sizes[others]
            order = np.lexsort((random.random(len(self.y)), patients.of_row))
            place = np.argsort(order) - (sizes.cumsum() - sizes)[patients.of_row]
            y = (place < positives[patients.of_row]).astype(np.int64)
        return Splitter(y, self.groups, self.seed, self.resampling, self.train_size, number)
