"""An outcome from `y`, as scikit-learn's and scikit-survival's users pass it."""

from typing import Any

import numpy as np

from raysel.data.kinds import kind_of_numbers
from raysel.errors import InputError
from raysel.outcomes.base import Outcome
from raysel.outcomes.classes.outcome import TwoClasses
from raysel.outcomes.continuous.outcome import Continuous
from raysel.outcomes.multiclass.outcome import Multiclass


def is_survival(y: Any) -> bool:
    return getattr(getattr(y, "dtype", None), "names", None) is not None


def outcome_of_target(y: Any) -> Outcome:
    sites = np.zeros(len(y), dtype=np.int64)
    if is_survival(y):
        from raysel.outcomes.survival.outcome import Survival

        fields = sorted((y[name] for name in y.dtype.names), key=lambda f: f.dtype.kind != "b")
        if len(fields) != 2 or fields[0].dtype.kind != "b":
            raise InputError(
                "A survival y has two fields: the event as true or false, and the time."
            )
        event, time = fields[0].copy(), fields[1].astype(np.float64)
        if not (np.isfinite(time) & (time >= 0)).all() or not event.any():
            raise InputError("A survival y needs times of 0 or more, and at least one event.")
        return Survival(time, sites, event=event)
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(values) < 2:
        raise InputError("y needs two classes or values, but has one class.")
    if len(values) == 2:
        return TwoClasses(codes, sites)
    if y.dtype.kind in "iuf":
        kind = kind_of_numbers(values, len(y))
        # A study would ask. Here the type of y answers, unless a class would have one row.
        is_score = kind is None and (y.dtype.kind == "f" or counts.min() == 1)
        if kind == "continuous" or is_score:
            return Continuous(y.astype(np.float64), sites)
    return Multiclass(codes, sites, count=len(values))
