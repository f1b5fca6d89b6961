"""The scikit-learn face of a Method."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted, validate_data

from raysel.arrays import Flags, Floats, Ints
from raysel.backends import open_backend
from raysel.errors import InputError
from raysel.selectors.method import Method, ranked
from raysel.selectors.sample import Sample
from raysel.selectors.scaling import fit_scaling


class Estimator(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Choose columns. Rows with one value in `groups` are treated as one patient."""
        method = cast(Method, self)
        method.check()
        X, y = self._validated(X, y if method.supervised else None)
        rows = np.arange(len(X))
        patients = rows if groups is None else np.unique(groups, return_inverse=True)[1]
        if patients.shape != rows.shape:
            raise InputError(f"groups needs one value for each of {len(X)} rows.")
        scaling, moments = fit_scaling(X, rows, y, None)
        where = getattr(self, "backend", "serial")
        with nullcontext() if where == "serial" else open_backend(where) as backend:
            seed = getattr(self, "random_state", None) or 0
            sample = Sample(partial(scaling.apply, X, rows), moments, y, patients, seed, backend)
            selection = method.select(sample) if len(scaling.columns) else ranked(np.empty(0))

        varying = scaling.columns
        self.scores_ = np.full(X.shape[1], np.nan)
        self.scores_[varying] = selection.scores
        self.order_ = np.append(varying[selection.order], np.delete(np.arange(X.shape[1]), varying))
        most = X.shape[1] if selection.most == len(varying) and method.nested else selection.most
        self.support_ = np.zeros(X.shape[1], dtype=bool)
        self.support_[self.order_[: min(most, method.n_features)]] = True
        if method.spreads:
            self.path_ = [
                replace(step, columns=tuple(varying[list(step.columns)].tolist()))
                for step in selection.path
            ]
        for name, value in selection.diagnostics.items():
            setattr(self, f"{name}_", value)
        return self

    def _validated(self, X: Any, y: Any) -> tuple[Floats, Ints]:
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
            return X, np.zeros(len(X), dtype=np.int64)
        X, y = validate_data(self, X, y, **wanted)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError(f"{type(self).__name__} needs two classes, but y has one class.")
        if len(classes) > 2 and y.dtype.kind == "f" and np.any(classes % 1):
            raise InputError("Unknown label type: y is continuous, and must hold classes.")
        if len(classes) > 2 and not method.multiclass:
            raise InputError(f"{type(self).__name__} takes two classes, but y has {len(classes)}.")
        return X, codes

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        method = cast(Method, self)
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = method.supervised
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        if method.supervised and not method.multiclass:
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def _is_ready(X: Any, y: Any) -> bool:
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or min(X.shape) < 2:
        return False
    labels = y is None or (type(y) is np.ndarray and y.dtype.kind in "ib" and y.shape == (len(X),))
    return bool(labels and X.flags.c_contiguous)
