"""The whole procedure as one scikit-learn estimator, so that `cross_val_score` can check it."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from raysel.api.functions import compared
from raysel.api.keywords import ClassifierLike, Keywords, MethodLike
from raysel.api.results import Result, noted
from raysel.arrays import Floats
from raysel.data.io.cells import same_label
from raysel.data.reading import Reading
from raysel.errors import InputError
from raysel.outcomes.targets import is_survival
from raysel.study.planning.settings import Design, validated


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

    def _checked(self, X: Any, y: Any) -> tuple[Any, Any]:
        """A DataFrame is read as a study reads it. Anything else must be an array of numbers."""
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, y, skip_check_array=True)  # type: ignore[no-any-return]
        if y is None or is_survival(y):
            validate_data(self, X, y, skip_check_array=True)
            return validate_data(self, X, ensure_all_finite="allow-nan"), y
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan", ensure_min_samples=2)
        return X, y

    def _fit(self, X: Any, y: Any, groups: Any, **outcome: Any) -> Self:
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
        given = {"target": y, "group": groups}
        given |= {"site": settings.pop("sites", None), "event": settings.pop("event", None)}
        self.result_ = compared(X, given, settings, guess=isinstance(X, pd.DataFrame))
        self.result_.frozen_model()  # which raises if every method failed
        return self

    def _predictions(self, X: Any, times: Sequence[float] = ()) -> pd.DataFrame:
        table, model = self._named(X), self.result_.frozen_model()
        # scikit-learn needs a prediction for every row, as the study's trials had.
        cohort = model.read(table, validated(Reading, {}), fills_blanks=True)
        return model.predictions(noted(cohort), validated(Design, {"times": times}).times)

    def _named(self, X: Any) -> Any:
        """An array goes by position, so it needs the columns of `fit`. A DataFrame goes by name."""
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame):
            return X
        names = getattr(self, "feature_names_in_", None)
        X = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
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
        X, y = self._checked(X, y)
        check_classification_targets(y)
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
        names = pd.Index(self._predictions(X)["class"])
        called = pd.Index(self.result_.classes).get_indexer(names)
        if (called < 0).any():
            raise InputError("A row has an implausible clinical value, so it has no class.")
        return np.asarray(self.classes_[self._places()][called])

    def _places(self) -> list[int]:
        """Where each of the study's classes stands in `classes_`."""
        labels = [str(label) for label in self.classes_]
        return [
            [same_label(studied, label) for label in labels].index(True)
            for studied in self.result_.classes
        ]


class SignatureRegressor(RegressorMixin, _Signature):  # type: ignore[misc]
    """A whole raysel study of a continuous outcome. Its parameters are `SignatureClassifier`'s.

    Attributes
    ----------
    result_ : Result
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Run the study. Rows with one value in `groups` are one patient's."""
        return self._fit(*self._checked(X, y), groups, outcome="continuous")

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
        return self._fit(*self._checked(X, y), groups)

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
