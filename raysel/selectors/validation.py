"""An estimator's X and y as plain arrays.

scikit-learn's checks take longer than most methods do, so input that plainly needs none skips them.
"""

import sys
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from raysel.arrays import Floats

CHECKS = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}


def validated(estimator: Any, X: Any, y: Any, needs_y: bool) -> tuple[Floats, Any]:
    """It also sets `n_features_in_` and `feature_names_in_`."""
    values, names = _plain_table(X)
    target = _plain_target(y) if needs_y else None
    if values is None or (needs_y and (target is None or len(target) != len(values))):
        if not needs_y:
            return validate_data(estimator, X, **CHECKS, ensure_min_samples=2), None
        values, y = validate_data(estimator, X, y, **CHECKS, ensure_min_samples=2)
        return values, y
    estimator.n_features_in_ = values.shape[1]
    if names is None:
        vars(estimator).pop("feature_names_in_", None)
    else:
        estimator.feature_names_in_ = names
    return np.ascontiguousarray(values, dtype=np.float64), target


def _plain_table(X: Any) -> tuple[Any, Any]:
    """Its numbers, or else None; and its columns' names, if it has any."""
    names = None
    if _is_pandas(X, "DataFrame"):
        names = X.columns.to_numpy(dtype=object, copy=True)
        if not (X.columns.is_unique and _are_text(names)):
            return None, None
        X = X.to_numpy()
    plain = type(X) is np.ndarray and X.dtype.kind in "fiub" and X.ndim == 2 and min(X.shape) > 1
    return X if plain else None, names


def _plain_target(y: Any) -> Any:
    y = y.to_numpy() if _is_pandas(y, "Series") else y
    if type(y) is not np.ndarray or y.ndim != 1:
        return None
    kind = y.dtype.kind
    whole = kind in "iubU" or (kind == "f" and np.isfinite(y).all()) or _are_text(y)
    return y if whole else None


def _is_pandas(value: Any, class_name: str) -> bool:
    return type(value) is getattr(sys.modules.get("pandas"), class_name, None)


def _are_text(values: Any) -> bool:
    return set(map(type, values.tolist())) == {str}
