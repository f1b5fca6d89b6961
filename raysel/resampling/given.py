"""The splits of a user's own scikit-learn splitter."""

import warnings
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.errors import InputError
from raysel.outcomes.base import Outcome


def splits_of(cv: Any, X: Floats, outcome: Outcome, groups: Ints) -> tuple[tuple[Ints, Ints], ...]:
    """`cv` is a splitter, which is told each row's patient, or a list of (train, test) rows."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            target = outcome.labels if outcome.labels.any() else outcome.y
            pairs = cv.split(X, target, groups) if hasattr(cv, "get_n_splits") else cv
            rows = np.arange(len(X))
            splits = tuple((np.sort(rows[train]), np.sort(rows[test])) for train, test in pairs)
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"cv must be a scikit-learn splitter or its splits: {error}") from None
    if len(splits) < 2:
        raise InputError(f"cv must give at least two splits, but gives {len(splits)}.")
    for number, (train, test) in enumerate(splits, start=1):
        if divided := len(np.intersect1d(groups[train], groups[test])):
            raise InputError(
                f"Split {number} of cv puts rows of the same patient on both sides ({divided} "
                "patients). Use a splitter by group, such as StratifiedGroupKFold."
            )
    return splits
