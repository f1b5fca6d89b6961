"""A way to group the rows, and the ways in which it may look like patients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raysel.arrays import Ints
from raysel.data.io.cells import Texts
from raysel.data.patients.groups import crossed, equal_pairs, numbered
from raysel.data.profile import MAX_LEVELS

FEWEST_GROUPS = 6
MOST = 0.8  # of the groups or rows
LARGEST_OVER_MEDIAN = 4
MOST_MIXED = 0.02  # of the groups, for a typing error or a second tumour
CHANCE = 1e-5
FEWEST_PAIRS = 20
LEAST_MIXING = 0.5  # of what chance gives


@dataclass(frozen=True, eq=False)
class Grouping:
    groups: Ints
    outcomes: Texts

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.groups)

    @property
    def mean_size(self) -> float:
        """Of the groups that repeat: a few hospitals among many single rows are no small groups."""
        return float(self.sizes[self.sizes > 1].mean())

    @property
    def repeats(self) -> int:
        return int((self.sizes > 1).sum())

    @property
    def are_many(self) -> bool:
        """Whether there are more groups than a category has values."""
        return len(self.sizes) > MAX_LEVELS

    @property
    def is_possible(self) -> bool:
        return FEWEST_GROUPS <= len(self.sizes) < len(self.groups)

    @property
    def is_balanced(self) -> bool:
        return bool(self.sizes.max() <= LARGEST_OVER_MEDIAN * np.median(self.sizes))

    @property
    def is_regular(self) -> bool:
        """Whether most groups have one size, as in a design and never in a measurement."""
        return bool(np.bincount(self.sizes)[2:].max() >= MOST * len(self.sizes))

    @property
    def mostly_repeats(self) -> bool:
        return bool(self.sizes[self.sizes > 1].sum() >= MOST * len(self.groups))

    @property
    def is_in_runs(self) -> bool:
        return int(np.count_nonzero(np.diff(self.groups))) == len(self.sizes) - 1

    @property
    def is_arranged(self) -> bool:
        """Whether a patient's rows are together, or all come in one order for each visit."""
        is_in_rounds = self.mostly_repeats and (np.diff(self.groups) == 1).mean() > MOST
        return self.is_in_runs or bool(is_in_rounds)

    @cached_property
    def shares_outcome(self) -> bool:
        known = self.outcomes != ""
        groups, outcomes = self.groups[known], numbered(self.outcomes[known])
        if not known.any():
            return False
        shares = np.bincount(outcomes) / len(outcomes)
        sizes = np.bincount(groups)
        count = np.count_nonzero(sizes)
        mixed = crossed(groups, outcomes).max() + 1 - count
        are_the_classes = len(shares) <= MAX_LEVELS and count < 2 * len(shares) + 2
        if mixed > MOST_MIXED * (sizes > 1).sum() or are_the_classes:
            return False
        log_chance = sum(np.log((shares**size).sum() + 1e-300) for size in sizes[sizes > 1])
        return bool(log_chance < np.log(CHANCE))

    def is_nearly(self, other: Ints) -> bool:
        """Whether it pairs mostly the same rows as another grouping does."""
        both = equal_pairs(crossed(self.groups, other))
        return both > max(equal_pairs(self.groups), equal_pairs(other)) / 2

    def mixes(self, values: Texts) -> bool:
        """Whether the rows of a group differ in these about as often as any two rows do."""
        known = values != ""
        groups, codes = self.groups[known], numbered(values[known])
        pairs = equal_pairs(groups)
        if pairs < FEWEST_PAIRS:
            return False
        differ = 1 - equal_pairs(crossed(groups, codes)) / pairs
        by_chance = 1 - equal_pairs(codes) / (len(codes) * (len(codes) - 1) / 2)
        return differ * pairs >= FEWEST_PAIRS / 2 and differ > LEAST_MIXING * by_chance
