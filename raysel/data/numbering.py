"""Whole numbers that count rows or patients, and measure nothing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Flags, Floats

FEWEST_ROWS = 8  # fewer numbers may rise by chance
HEAD_ROWS, RISING_ROWS = 64, 24  # what a first look at all columns reads
MOST_FALLS = 0.25  # of the steps there; a count may start again
STEPS_OF_ONE = 0.8  # their share in a count from which rows were removed
MOST_COUNTERS = 4  # more are features that were turned into ranks
FEWEST_PATIENTS = 13  # fewer runs may be the grades of a sorted table
LONGEST_RUN = 3  # times the median run
MOST_SKIPPED = 1.25  # the last number, over the count of different ones


def row_numbers(numbers: NDArray[Any], whole: Flags) -> Flags:
    """The columns that only rise, or nearly always by one, or are a shuffled count."""
    found = np.zeros(len(whole), dtype=bool)
    if len(numbers) < FEWEST_ROWS:
        return found
    for column in _suspects(numbers, np.flatnonzero(whole)):
        values = numbers[:, column].astype(np.float64)
        values = values[np.isfinite(values)]
        if len(values) >= FEWEST_ROWS:
            found[column] = (np.diff(values) > 0).all() or counts_rows(values)
    if found.sum() > MOST_COUNTERS:
        found[found] = (np.diff(numbers[:, found], axis=0) == 1).mean(axis=0) > STEPS_OF_ONE
    return found


def counts_rows(values: Floats) -> bool:
    """Whether they nearly always rise by one, or are a shuffled count."""
    is_shuffled_count = (np.diff(np.sort(values)) == 1).all()
    return bool(is_shuffled_count or (np.diff(values) == 1).mean() > STEPS_OF_ONE)


def rises_in_runs(values: Floats) -> bool:
    """1, 1, 2, 5, 5 and so on."""
    steps = np.diff(values)
    runs = (steps > 0).sum() + 1
    return bool((steps >= 0).all() and (steps == 0).any() and runs >= FEWEST_PATIENTS)


def counts_patients(values: Floats) -> bool:
    """1, 1, 2, 2, 2, 3 and so on. A table sorted by age or by a count has gaps or long runs."""
    if not rises_in_runs(values) or values[0] % 100 != 1 or np.diff(values).max() != 1:
        return False
    runs = np.unique(values, return_counts=True)[1]
    return bool(runs.max() <= LONGEST_RUN * np.median(runs))


def counts_from_one(values: Floats) -> bool:
    """Whether they are 0 or 1, then 2, 3 and so on, in any order and with few left out."""
    distinct = np.unique(values)
    return bool(len(distinct) and distinct[0] <= 1 and distinct[-1] <= MOST_SKIPPED * len(distinct))


def _suspects(numbers: NDArray[Any], columns: NDArray[np.intp]) -> NDArray[np.intp]:
    head = numbers[:HEAD_ROWS, columns].astype(np.float64)
    head[np.isinf(head)] = np.nan
    suspects = (np.diff(head[:RISING_ROWS], axis=0) <= 0).mean(axis=0) < MOST_FALLS
    all_differ = (np.diff(np.sort(head, axis=0), axis=0) != 0).all(axis=0)
    block = numbers[:, columns[all_differ]]
    spans = np.fmax.reduce(block).astype(np.float64) - np.fmin.reduce(block)
    suspects[all_differ] |= spans == len(numbers) - 1
    return np.asarray(columns[suspects])
