"""Recognising a study's own rows in a cohort, with no id and no value stored."""

import math
import zlib
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from raysel.arrays import Flags, Floats, Ints

BITS = 12  # of each value: a file that was saved again with fewer digits still matches
MOST_COLUMNS = 50
BY_CHANCE = 0.001  # the chance that a cohort of strangers is said to hold training rows


class Fingerprints(NamedTuple):
    checksums: list[int]  # of each row's values of the model's features, in rising order
    chance: float  # that a stranger's row has one of them, as is common with whole numbers

    @classmethod
    def of(cls, X: Floats, groups: Ints) -> "Fingerprints":
        rounded = _rounded(X)
        patients = rounded[np.unique(groups, return_index=True)[1]]
        # Good and Turing: a stranger matches about as often as the patients match each other.
        unseen = 2 / len(patients)
        if_independent = math.prod(min(_shared(own) + unseen, 1) for own in patients.T)
        checksums = np.unique(_checksums(rounded))
        chance = _shared(_checksums(patients)) + min(unseen, if_independent)
        chance = chance * len(X) / len(patients) + len(checksums) / 2**32
        return cls(checksums.tolist(), min(chance, 1))

    def matches(self, X: Floats, groups: Ints) -> Flags:
        """The rows of patients who trained the model; none, if luck could explain them."""
        patients = np.unique(groups[np.isin(_checksums(_rounded(X)), self.checksums)])
        count = len(np.unique(groups))
        chance = min(self.chance * len(X) / count, 1)
        is_clear = len(patients) > 0 and bdtrc(len(patients) - 1, count, chance) < BY_CHANCE
        return np.asarray(np.isin(groups, patients) & is_clear)


def _rounded(X: Floats) -> Floats:
    fractions, exponents = np.frexp(X[:, :MOST_COLUMNS])
    rounded = np.ldexp(np.round(fractions * 2**BITS), exponents - BITS) + 0.0  # and no -0
    return np.ascontiguousarray(np.where(np.isnan(rounded), np.inf, rounded), "<f8")


def _checksums(rounded: Floats) -> Ints:
    return np.array([zlib.crc32(row.tobytes()) for row in rounded], dtype=np.int64)


def _shared(values: Floats | Ints) -> float:
    """The share of values that another one equals."""
    counts = np.unique(values, return_counts=True)[1]
    return float(counts[counts > 1].sum() / len(values))
