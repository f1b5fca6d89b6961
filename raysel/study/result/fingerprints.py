"""Recognising a study's own rows in a cohort, by checksums of their rounded values.

With one or two features, trying every value would reverse a checksum. So these stay in the run
folder, apart from the model and from MLflow.
"""

import math
import zlib
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from raysel.arrays import Flags, Floats, Ints

MOST_COLUMNS = 50
# Coarse, so that a copy saved with fewer digits still matches, yet enough to tell patients apart.
BITS_A_ROW, FEWEST_BITS, MOST_BITS = 32, 4, 10
GRID_SHIFTS = (0.14159, 0.47492, 0.80826)  # a value on one grid's line is clear of the others'
BY_CHANCE = 0.001  # the chance that a cohort of strangers is said to hold training rows


class Fingerprints(NamedTuple):
    steps: list[float]  # to which each of the model's features is rounded
    checksums: list[int]  # of each row on each grid, in rising order
    chance: float  # that a stranger's row has one of them, as is common with whole numbers

    @classmethod
    def of(cls, X: Floats, groups: Ints) -> Fingerprints:
        X = X[:, :MOST_COLUMNS]
        bits = min(max(BITS_A_ROW // X.shape[1], FEWEST_BITS), MOST_BITS)
        low, high = np.nanquantile(X, (0.25, 0.75), axis=0)
        spreads = np.where(high > low, high - low, np.nanstd(X, axis=0))
        steps = [float(f"{spread / 2**bits:.1g}") or 1.0 for spread in spreads]
        patients = _cells(X[np.unique(groups, return_index=True)[1]], steps, GRID_SHIFTS[0])
        # Good and Turing: a stranger matches about as often as the patients match each other.
        # If none do, that is still uncertain by two patients, unless the values are far too many.
        unseen = 2 / len(patients)
        if_independent = len(patients) * math.prod(map(_equal_pairs, patients.T))
        chance = _shared(_checksums(patients)) + min(unseen, if_independent)
        checksums = np.unique(_on_every_grid(X, steps))
        chance = chance * len(X) / len(patients) + len(checksums) / 2**32
        return cls(steps, checksums.tolist(), min(chance * len(GRID_SHIFTS), 1))

    def matches(self, X: Floats, groups: Ints) -> Flags:
        """The rows of patients who trained the model; none, if chance could explain them."""
        found = np.isin(_on_every_grid(X[:, :MOST_COLUMNS], self.steps), self.checksums).any(axis=0)
        patients, count = np.unique(groups[found]), len(np.unique(groups))
        chance = min(self.chance * len(X) / count, 1)
        is_clear = len(patients) > 0 and bdtrc(len(patients) - 1, count, chance) < BY_CHANCE
        return np.asarray(np.isin(groups, patients) & is_clear)


def _on_every_grid(X: Floats, steps: list[float]) -> Ints:
    return np.array([_checksums(_cells(X, steps, shift)) for shift in GRID_SHIFTS])


def _cells(X: Floats, steps: list[float], shift: float) -> Floats:
    cells = np.floor(X / steps + shift) + shift  # so that no two grids share a cell
    return np.ascontiguousarray(np.where(np.isnan(cells), np.inf, cells), "<f8")


def _checksums(cells: Floats) -> Ints:
    return np.array([zlib.crc32(row.tobytes()) for row in cells], dtype=np.int64)


def _equal_pairs(values: Floats) -> float:
    """The chance that two values are equal; never 0."""
    counts = np.unique(values, return_counts=True)[1]
    return float((counts @ (counts - 1) + 2) / len(values) ** 2)


def _shared(values: Ints) -> float:
    """The share of values that another one equals."""
    counts = np.unique(values, return_counts=True)[1]
    return float(counts[counts > 1].sum() / len(values))
