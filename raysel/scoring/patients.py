"""Dealing patients, with all their rows, by class."""

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.errors import InputError

MIXED = 1  # the stratum of patients who have rows of both classes, between the two pure ones


class Patients:
    def __init__(self, y: Ints, groups: Ints) -> None:
        # Numbered by first row, so that the names of patients change nothing.
        _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
        self.of_row: Ints = np.argsort(np.argsort(first))[codes]
        positives, sizes = np.bincount(self.of_row, y), np.bincount(self.of_row)
        self.stratum: Ints = (positives > 0).astype(np.int64) + (positives == sizes)
        self.count = len(sizes)
        self.strata = [np.flatnonzero(self.stratum == kind) for kind in range(3)]

    def in_smaller_class(self) -> int:
        return len(self.strata[MIXED]) + min(len(self.strata[0]), len(self.strata[2]))

    def dealt(self, parts: int, random: np.random.Generator) -> Ints:
        """Each row's part. In the order of the strata, either class is one unbroken run."""
        order = np.concatenate([_shuffled(members, random) for members in self.strata])
        return (np.argsort(order) % parts)[self.of_row]

    def parts(self, most: int, random: np.random.Generator, each: int = 1) -> Ints:
        """Each row's part. There are fewer parts if need be to give each `each` of both classes."""
        return self.dealt(max(2, min(most, self._needing_two() // each)), random)

    def split(self, share: float, random: np.random.Generator) -> Flags:
        """True for the rows of about `share` of the patients. Both sides get both classes."""
        self._needing_two()
        chosen = np.zeros(self.count, dtype=bool)
        for members in self.strata:
            size = round(share * len(members))
            if len(members) > 1:
                size = min(max(size, 1), len(members) - 1)
            chosen[_shuffled(members, random)[:size]] = True
        mixed = self.strata[MIXED]
        for pure in self.strata[::2]:
            if len(pure) == 1 and len(mixed) == 1:
                chosen[pure] = ~chosen[mixed]
        return chosen[self.of_row]

    def bootstrap(self, random: np.random.Generator, draws: int = 1) -> Ints:
        """How often each row is drawn, as draws x rows, with the strata kept at their sizes."""
        times = np.zeros((draws, self.count), dtype=np.int64)
        for members in self.strata:
            if size := len(members):
                picks = random.integers(size, size=(draws, size)) + size * np.arange(draws)[:, None]
                times[:, members] = np.bincount(picks.ravel(), None, draws * size).reshape(
                    draws, -1
                )
        return times[:, self.of_row]

    def _needing_two(self) -> int:
        if (smaller := self.in_smaller_class()) < 2:
            raise InputError(
                f"An inner split needs two patients in each class, but one class has {smaller}."
            )
        return smaller


def _shuffled(members: Ints, random: np.random.Generator) -> Ints:
    return members[random.permutation(len(members))]  # permuting `members` fails if it is read-only
