"""A user's own scikit-learn selector or pipeline, as a method."""

from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.errors import InputError
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import Method, Selection, parameters, ranked


@parameters
class Foreign(Method):
    """It sees the training rows by name and in their own units, and keeps as many as it likes."""

    selector: Any = None

    outcomes = EVERY_OUTCOME

    def select(self, training: TrainingSet) -> Selection:
        import pandas as pd

        from raysel.models.subsets import seeded_clone

        table = pd.DataFrame(training.raw, columns=list(training.names), copy=True)
        fitted = seeded_clone(without_predictor(self.selector), training.seed)
        fitted.fit(table, training.outcome.as_target())
        kept = _kept(fitted, training.names)
        scores = np.full(table.shape[1], np.nan)
        scores[kept] = _merits(fitted, len(kept))
        return ranked(scores, len(kept))


def is_selector(value: Any) -> bool:
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return False
    return hasattr(value, "get_support") or hasattr(value, "steps")


def without_predictor(selector: Any) -> Any:
    """A pipeline less its last step, if that predicts. The study has its own classifier."""
    steps = getattr(selector, "steps", None)
    return selector[:-1] if steps and not hasattr(steps[-1][1], "transform") else selector


def _kept(fitted: Any, names: tuple[str, ...]) -> Ints:
    if hasattr(fitted, "get_support"):
        return np.flatnonzero(fitted.get_support())
    places, kept = {name: place for place, name in enumerate(names)}, []
    for name in fitted.get_feature_names_out(np.array(names, dtype=object)):
        # A ColumnTransformer puts its step's name in front.
        place = places.get(name, places.get(name.partition("__")[2]))
        if place is None:
            raise InputError(
                f"it makes a new feature, {name!r}, where a method must choose columns"
            )
        kept.append(place)
    return np.array(list(dict.fromkeys(kept)), dtype=np.int64)


def _merits(fitted: Any, count: int) -> Floats:
    """The last step's scores of what it kept, if it has any."""
    last = fitted[-1] if hasattr(fitted, "steps") else fitted
    scores = np.asarray(getattr(last, "scores_", 0), dtype=np.float64)
    support = np.asarray(last.get_support(), bool) if hasattr(last, "get_support") else None
    if support is None or scores.shape != support.shape or support.sum() != count:
        return np.zeros(count)
    return np.asarray(np.nan_to_num(scores[support]))
