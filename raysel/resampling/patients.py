"""Dealing patients, with all their rows, by stratum."""

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.errors import InputError

MIXED = 1  # the stratum of patients whose rows have different labels; a label's own is twice it
MOST_BUNDLES = 1000


class Patients:
    """`labels` are classes or events. With `sites`, each site is split and redrawn on its own."""

    def __init__(self, labels: Ints, groups: Ints, sites: Ints | None = None) -> None:
        # Numbered by first row, so that the names of patients change nothing.
        _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
        self.of_row: Ints = np.argsort(np.argsort(first))[codes]
        self.first_row: Ints = np.sort(first)
        self.count = len(first)
        patient_labels = labels[self.first_row]
        self.mixed: Flags = np.bincount(self.of_row, labels != patient_labels[self.of_row]) > 0
        self.site: Ints = np.zeros_like(patient_labels) if sites is None else sites[self.first_row]
        stratum = (
            np.where(self.mixed, MIXED, 2 * patient_labels) * (self.site.max() + 1) + self.site
        )
        self.strata = [np.flatnonzero(stratum == number) for number in np.unique(stratum)]
        self._pure_counts = np.bincount(patient_labels[~self.mixed], minlength=labels.max() + 1)
        self._present = np.bincount(labels) > 0

    def in_smallest_class(self) -> int:
        return int(self.mixed.sum() + self._pure_counts[self._present].min())

    def dealt(self, parts: int, random: np.random.Generator) -> Ints:
        """Each row's part. In the order of the strata, each class is one unbroken run."""
        order = np.concatenate([_shuffled(members, random) for members in self.strata])
        return (np.argsort(order) % parts)[self.of_row]

    def folds(self, most: int, random: np.random.Generator, each: int = 1) -> Ints:
        """Each row's part. There are fewer parts if need be to give each `each` of every class."""
        return self.dealt(max(2, min(most, self.in_smallest_class() // each)), random)

    def split(self, share: float, random: np.random.Generator) -> Flags:
        """True for the rows of about `share` of the patients. Both sides get every stratum."""
        chosen = np.zeros(self.count, dtype=bool)
        for members in self.strata:
            size = round(share * len(members))
            if len(members) > 1:
                size = min(max(size, 1), len(members) - 1)
            chosen[_shuffled(members, random)[:size]] = True
        if self.mixed.sum() == 1:  # he or she stands in for a lone patient, on the other side
            for members in self.strata:
                if len(members) == 1 and not self.mixed[members[0]]:
                    chosen[members] = ~chosen[self.mixed]
        return chosen[self.of_row]

    def bootstrap(self, random: np.random.Generator) -> Ints:
        """How often each row is drawn, with the strata kept at their sizes."""
        times = np.zeros(self.count, dtype=np.int64)
        for members in self.strata:
            picks = random.integers(len(members), size=len(members))
            times[members] = np.bincount(picks, minlength=len(members))
        return times[self.of_row]

    def bundles(self) -> Ints:
        """Each row's patient, or in a large cohort its bundle of patients, to resample by."""
        return self.of_row % MOST_BUNDLES

    def need_two_of_each_class(self) -> None:
        if (smallest := self.in_smallest_class()) < 2:
            raise InputError(
                f"An inner split needs two patients in each class, but one class has {smallest}."
            )


def _shuffled(members: Ints, random: np.random.Generator) -> Ints:
    return members[random.permutation(len(members))]  # permuting `members` fails if it is read-only
