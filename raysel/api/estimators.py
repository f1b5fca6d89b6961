"""The whole procedure as one scikit-learn estimator, so that `cross_val_score` can check it."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from raysel.api.functions import compare
from raysel.api.keywords import ClassifierLike, Keywords, MethodLike
from raysel.api.results import Result
from raysel.arrays import Floats
from raysel.data.io.cells import same_label
from raysel.errors import InputError


class _Signature(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    result_: Result

    def __init__(
        self,
        methods: MethodLike | Sequence[MethodLike] | None = None,
        n_features: int | str | Sequence[int] = "auto",
        classifier: ClassifierLike | Sequence[ClassifierLike] = "auto",
        trials: int | None = None,
        backend: Literal["serial", "local", "ray"] = "serial",
        random_state: int | None = 0,
        settings: Keywords | None = None,
    ) -> None:
        self.methods = methods
        self.n_features = n_features
        self.classifier = classifier
        self.trials = trials
        self.backend = backend
        self.random_state = random_state
        self.settings = settings

    def _fit(self, X: Any, y: Any, groups: Any, **outcome: Any) -> Self:
        validate_data(self, X, skip_check_array=True)
        settings: dict[str, Any] = {
            "n_features": self.n_features,
            "classifier": self.classifier,
            "trials": self.trials,
            "backend": self.backend,
            "seed": self.random_state or 0,
        }
        if self.methods is not None:
            settings["methods"] = self.methods
        settings |= outcome
        settings.update(self.settings or {})
        self.result_ = compare(X, y, groups=groups, **settings)
        self.result_.frozen_model()  # which raises if every method failed
        return self

    def _predictions(self, X: Any, **options: Any) -> pd.DataFrame:
        table = self._named(X)
        return self.result_.predict(table, **options)

    def _named(self, X: Any) -> Any:
        """An array goes by position, so it needs the columns of `fit`. A DataFrame goes by name."""
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame):
            return X
        if np.shape(X)[1:] != (self.n_features_in_,):
            raise InputError(
                f"X has shape {np.shape(X)}, but fit saw {self.n_features_in_} columns."
            )
        names = getattr(self, "feature_names_in_", None)
        return X if names is None else pd.DataFrame(X, columns=names)

    def transform(self, X: ArrayLike) -> Floats:
        """The signature's columns, best first, as they were read."""
        table = self._named(X)
        return self.result_.read(table).X

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self.result_.features, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class SignatureClassifier(ClassifierMixin, _Signature):  # type: ignore[misc]
    """A whole raysel study of two or more classes, whose frozen model predicts.

    Parameters
    ----------
    methods : str, selector or a list of them, optional
        The methods to compare. By default, those of the default study.
    n_features : int, list of int or "auto", default "auto"
    classifier : str, estimator or a list of them, default "auto"
    trials : int, optional
        100, or fewer for over 2,000 patients.
    backend : {"serial", "local", "ray"}, default "serial"
    random_state : int, default 0
    settings : dict, optional
        Any other keywords of `raysel.compare`, such as ``{"clinical": ["age"]}``.

    Attributes
    ----------
    result_ : Result
        The study. Its `performance` is the claim that `cross_val_score` can check.
    classes_ : ndarray

    Notes
    -----
    `predict` weighs the classes equally, so with a rare class it does not cut at a probability
    of one half.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Run the study. Rows with one value in `groups` are one patient's."""
        self.classes_ = np.unique(np.asarray(y))
        if len(self.classes_) == 2:
            return self._fit(X, y, groups, outcome="classes", positive=self.classes_[1])
        return self._fit(X, y, groups, outcome="multiclass")

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Calibrated probabilities, in the order of `classes_`."""
        shares = self._predictions(X).filter(regex="^probability").to_numpy()
        if len(self.classes_) == 2:
            shares = np.hstack([1 - shares, shares])
        return np.asarray(shares[:, np.argsort(self._places())], dtype=np.float64)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        called = pd.Index(self.result_.classes).get_indexer(pd.Index(self._predictions(X)["class"]))
        if (called < 0).any():
            raise InputError("A row has none of the signature's features, so it has no class.")
        return np.asarray(self.classes_[self._places()][called])

    def _places(self) -> list[int]:
        """Where each of the study's classes stands in `classes_`."""
        labels = [str(label) for label in self.classes_]
        return [
            [same_label(own, label) for label in labels].index(True) for own in self.result_.classes
        ]


class SignatureRegressor(RegressorMixin, _Signature):  # type: ignore[misc]
    """A whole raysel study of a continuous outcome. Its parameters are `SignatureClassifier`'s.

    Attributes
    ----------
    result_ : Result
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Run the study. Rows with one value in `groups` are one patient's."""
        return self._fit(X, y, groups, outcome="continuous")

    def predict(self, X: ArrayLike) -> Floats:
        return self._predictions(X)["prediction"].to_numpy()


class SignatureSurvival(_Signature):
    """A whole raysel study of survival. Its parameters are `SignatureClassifier`'s.

    `y` is scikit-survival's array of events and times.

    Attributes
    ----------
    result_ : Result
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Run the study. Rows with one value in `groups` are one patient's."""
        return self._fit(X, y, groups)

    def predict(self, X: ArrayLike) -> Floats:
        """Each row's risk: its log relative hazard."""
        return self._predictions(X)["risk"].to_numpy()

    def predict_survival(self, X: ArrayLike, times: Sequence[float]) -> Floats:
        """Rows x times: the chance of no event by then."""
        return self._predictions(X, times=times).filter(regex="^survival_").to_numpy()

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Harrell's C."""
        table = self._named(X)
        return float(self.result_.evaluate(table, y).performance.value)
