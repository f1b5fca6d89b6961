"""The scikit-learn face of a Method."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted, validate_data

from raysel.arrays import Flags, Floats
from raysel.backends import open_backend
from raysel.errors import InputError
from raysel.models.training import Rows, TrainingSet
from raysel.outcomes.base import Outcome
from raysel.outcomes.classes import TwoClasses
from raysel.outcomes.targets import is_survival, outcome_of_target
from raysel.preprocessing.recipe import Inputs, Preparation, fit_recipe
from raysel.selectors.method import Method, Selection, ranked

ONLY_SCALING = Preparation()


class Estimator(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Choose columns. Rows with one value in `groups` are treated as one patient."""
        method = cast(Method, self)
        method.check()
        X, outcome = self._validated(X, y if method.supervised else None)
        rows = np.arange(len(X))
        patients = rows if groups is None else np.unique(groups, return_inverse=True)[1]
        if patients.shape != rows.shape:
            raise InputError(f"groups needs one value for each of {len(X)} rows.")
        inputs = Inputs.of(X)
        recipe, values, moments = fit_recipe(inputs, rows, outcome.labels, ONLY_SCALING)
        varying = recipe.columns
        where = getattr(self, "backend", "serial")
        with nullcontext() if where == "serial" else open_backend(where) as backend:
            seed = getattr(self, "random_state", None) or 0
            known = Rows(outcome, patients, inputs.covariates)
            training = TrainingSet(values, moments, known, seed, backend)
            selection = method.run(training) if len(varying) else ranked(np.empty(0))

        self.scores_ = np.full(X.shape[1], np.nan)
        self.scores_[varying] = selection.scores
        self.order_ = np.append(varying[selection.order], np.delete(np.arange(X.shape[1]), varying))
        most = X.shape[1] if selection.most == len(varying) and method.nested else selection.most
        self.support_ = np.zeros(X.shape[1], dtype=bool)
        self.support_[method.kept(Selection(self.scores_, self.order_, most))] = True
        if method.spreads:
            self.path_ = [
                replace(step, columns=tuple(varying[list(step.columns)].tolist()))
                for step in selection.path
            ]
        for name, value in selection.diagnostics.items():
            setattr(self, f"{name}_", value)
        return self

    def _validated(self, X: Any, y: Any) -> tuple[Floats, Outcome]:
        method = cast(Method, self)
        wanted: dict[str, Any] = {
            "dtype": np.float64,
            "order": "C",
            "ensure_all_finite": "allow-nan",
            "ensure_min_samples": 2,
        }
        # Converting arrays that need none of it would take longer than most methods do.
        if _is_ready(X, y):
            wanted = {"skip_check_array": True}
        if not method.supervised:
            X = validate_data(self, X, **wanted)
            return X, TwoClasses(*np.zeros((2, len(X)), dtype=np.int64))
        if is_survival(y):
            X = validate_data(self, X, **wanted, y=np.zeros(len(y)))[0]
        else:
            X, y = validate_data(self, X, y, **wanted)
        outcome = outcome_of_target(y)
        if not method.serves(outcome.kind):
            raise InputError(
                f"Unknown label type for {type(self).__name__}: it cannot serve {outcome.wording}."
            )
        return X, outcome

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        method = cast(Method, self)
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = method.supervised
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        if not method.serves("multiclass"):
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def _is_ready(X: Any, y: Any) -> bool:
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or min(X.shape) < 2:
        return False
    labels = y is None or (type(y) is np.ndarray and y.dtype.kind in "ib" and y.shape == (len(X),))
    return bool(labels and X.flags.c_contiguous)
