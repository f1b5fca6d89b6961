"""The scikit-learn face of a Method."""

from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted, validate_data

from raysel.arrays import Flags, Floats, Ints
from raysel.backends import open_backend
from raysel.errors import InputError
from raysel.models.training import Rows, Source, TrainingSet
from raysel.outcomes.base import Outcome
from raysel.outcomes.classes.outcome import TwoClasses
from raysel.outcomes.targets import is_survival, outcome_of_target
from raysel.preprocessing.recipe import Inputs, Preparation, fit_recipe
from raysel.selectors.method import Method, Selection, ranked

ONLY_SCALING = Preparation()
CHECKS = {
    "dtype": np.float64,
    "order": "C",
    "ensure_all_finite": "allow-nan",
    "ensure_min_samples": 2,
}
Names = NDArray[np.object_]


class Selector(Method, SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """What all of raysel's scikit-learn selectors share.

    Parameters
    ----------
    n_features : int or None
        The most features to keep. None is 10, or in a study the study's size.
    random_state : int or None
        The seed of its random draws. In a study the trial's seed takes its place.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        Higher is better. A column that is constant, or was never judged, has NaN.
    order_ : ndarray of shape (n_features_in_,)
        Every column's index, best first. Ties go to the lower index.
    support_ : ndarray of shape (n_features_in_,)
        True for the columns that are kept.
    n_features_in_ : int
        The number of columns seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had any.
    """

    scores_: Floats
    order_: Ints
    support_: Flags
    n_features_in_: int
    feature_names_in_: Names

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Choose columns.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Numbers on any scale. A gap is NaN, and is filled with its column's median.
        y : array-like of shape (n_rows,), default=None
            Classes, a measurement, or scikit-survival's array of events and times.
        groups : array-like of shape (n_rows,), default=None
            Rows with one value are treated as one patient.

        Returns
        -------
        self
            The fitted selector.
        """
        self.check()
        table, outcome = self._validated(X, y)
        rows = np.arange(len(table))
        patients = rows if groups is None else np.unique(groups, return_inverse=True)[1]
        if patients.shape != rows.shape:
            raise InputError(f"groups needs one value for each of {len(table)} rows.")
        inputs = Inputs.of(table)
        recipe, values, moments = fit_recipe(inputs, rows, outcome.labels, ONLY_SCALING)
        varying, names = recipe.columns, getattr(self, "feature_names_in_", None)
        names = _numbered(table.shape[1]) if names is None else names
        source = Source(names[varying], recipe.scaling.mean, recipe.scaling.deviation)
        where = getattr(self, "backend", "serial")
        with nullcontext() if where == "serial" else open_backend(where) as backend:
            seed = getattr(self, "random_state", None) or 0
            known = Rows(outcome, patients, inputs.covariates)
            training = TrainingSet(values, moments, known, seed, backend, source)
            selection = self.run(training) if len(varying) else ranked(np.empty(0))
        self._record(selection, varying)
        return self

    def _validated(self, X: Any, y: Any) -> tuple[Floats, Outcome]:
        if not self.supervised:
            X = validate_data(self, X, **CHECKS)
            return X, TwoClasses(*np.zeros((2, len(X)), dtype=np.int64))
        if is_survival(y):
            X, _ = validate_data(self, X, np.zeros(len(y)), **CHECKS)
        else:
            X, y = validate_data(self, X, y, **CHECKS)
        outcome = outcome_of_target(y)
        if not self.supports(outcome.kind):
            name = type(self).__name__
            raise InputError(f"Unknown label type: {name} does not support {outcome.wording}.")
        return X, outcome

    def _record(self, selection: Selection, varying: Ints) -> None:
        """Set the fitted attributes, with the constant columns back in their places."""
        d = self.n_features_in_
        self.scores_, self.order_, most = selection.scores, selection.order, selection.most
        if len(varying) < d:
            self.scores_ = np.full(d, np.nan)
            self.scores_[varying] = selection.scores
            self.order_ = np.append(varying[selection.order], np.delete(np.arange(d), varying))
            most = d if most == len(varying) and self.nested else most
        self.support_ = np.zeros(d, dtype=bool)
        self.support_[self.kept(Selection(self.scores_, self.order_, most))] = True
        if self.spreads:
            self.path_ = [
                replace(step, columns=tuple(varying[list(step.columns)].tolist()))
                for step in selection.path
            ]
        for name, value in selection.diagnostics.items():
            setattr(self, f"{name}_", value)

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = self.supervised
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        if not self.supports("multiclass"):
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    if TYPE_CHECKING:  # scikit-learn's own methods, which it does not annotate

        @overload
        def get_support(self, indices: Literal[False] = False) -> Flags: ...
        @overload
        def get_support(self, indices: Literal[True]) -> Ints: ...
        def get_support(self, indices: bool = False) -> Flags | Ints: ...
        def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Names: ...
        def set_params(self, **params: Any) -> Self: ...


@lru_cache(maxsize=4)
def _numbered(count: int) -> Names:
    """The names that scikit-learn gives an array's columns."""
    return np.array([f"x{j}" for j in range(count)], dtype=object)
