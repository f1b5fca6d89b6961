"""ComBat and the adjustment for confounders, as scikit-learn transformers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from raysel.arrays import Floats
from raysel.errors import InputError
from raysel.preprocessing.combat import FEWEST_NEW_ROWS
from raysel.preprocessing.recipe import Inputs, Preparation, fit_recipe
from raysel.preprocessing.scaling import medians

Column = str | int


class _Correction(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A recipe on the columns of X that are neither the site nor a covariate."""

    fence: bool

    def _fit(self, X: Any, site: Column | None, covariates: Sequence[Column], adjust: bool) -> Self:
        validate_data(self, X, skip_check_array=True)
        table = pd.DataFrame(X)
        self._site = None if site is None else _place(table, site)
        named = [covariates] if isinstance(covariates, str | int) else covariates
        self._covariates = [_place(table, column) for column in named]
        others = {self._site, *self._covariates}
        self._features = [place for place in range(table.shape[1]) if place not in others]
        self._levels = {
            place: pd.Index(table.iloc[:, place].dropna().unique())
            for place in self._covariates
            if pd.to_numeric(table.iloc[:, place].dropna(), errors="coerce").isna().any()
        }
        self.sites_ = pd.Index([] if self._site is None else table.iloc[:, self._site].unique())
        inputs, rows = self._inputs(table), np.arange(len(table))
        wanted = Preparation(
            to_fill=np.arange(len(self._features)),
            confounders=np.arange(inputs.covariates.shape[1] * adjust),
            harmonize=site is not None,
            fence=self.fence,
            flexible=False,
        )
        self._medians = medians(inputs.X)
        self.recipe_ = fit_recipe(inputs, rows, np.zeros_like(rows), wanted).recipe
        return self

    def transform(self, X: Any) -> Floats:
        """The corrected features, in their own units, with gaps filled by training medians."""
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        inputs, recipe = self._inputs(pd.DataFrame(X)), self.recipe_
        if self._site is not None:
            new_sizes = np.bincount(inputs.sites)[len(self.sites_) :]
            if (new_sizes < FEWEST_NEW_ROWS).any():
                raise InputError(
                    f"A site that fit did not see needs {FEWEST_NEW_ROWS} rows to be harmonised, "
                    f"but one has {new_sizes.min()}."
                )
        Z = recipe.features(inputs, np.arange(len(inputs.X)))
        centre, unit = recipe.units()
        corrected = np.tile(self._medians, (len(Z), 1))  # for features with nothing left
        corrected[:, recipe.columns] = Z * unit + centre
        return corrected

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        numbered = [f"x{place}" for place in range(self.n_features_in_)]
        known = getattr(self, "feature_names_in_", numbered)
        return np.array(known if input_features is None else input_features, object)[self._features]

    def _inputs(self, table: pd.DataFrame) -> Inputs:
        covariates = [np.empty((len(table), 0))]
        for place in self._covariates:
            column = table.iloc[:, place]
            if place in self._levels:
                codes = self._levels[place].get_indexer(pd.Index(column))[:, None]
                marks = codes == np.arange(1, len(self._levels[place]))
                covariates.append(np.where(codes < 0, np.nan, marks))
            else:
                covariates.append(column.to_numpy(np.float64, na_value=np.nan)[:, None])
        sites = np.zeros(len(table), dtype=np.int64)
        if self._site is not None:
            names = table.iloc[:, self._site]
            if names.isna().any():
                raise InputError("Every row needs a site.")
            sites[:] = pd.factorize(np.array([*self.sites_, *names], object))[0][len(self.sites_) :]
        X = table.iloc[:, self._features].to_numpy(np.float64, na_value=np.nan)
        return Inputs(np.ascontiguousarray(X), np.ascontiguousarray(np.hstack(covariates)), sites)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class ComBat(_Correction):
    """Take each site's shift and spread out of the features, without seeing the outcome.

    Parameters
    ----------
    site : str or int
        The column of X that holds each row's site. It is left out of the output.
    covariates : sequence of str or int
        Columns of X whose effects are kept. They may be text, and are left out of the output.
    fence : bool, default False
        First hold far-out values within Tukey's outer fences, as a study does.

    Notes
    -----
    A site that `fit` did not see is estimated from its own rows, of which it needs ten.

    References
    ----------
    Johnson, Li and Rabinovic (2007), Biostatistics 8. Fortin et al. (2018), NeuroImage 167.
    """

    def __init__(
        self, site: Column = "site", covariates: Sequence[Column] = (), fence: bool = False
    ) -> None:
        self.site = site
        self.covariates = covariates
        self.fence = fence

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._fit(X, self.site, self.covariates, adjust=False)


class AdjustConfounders(_Correction):
    """Regress confounders out of the features, by least squares on the training rows.

    Parameters
    ----------
    confounders : sequence of str or int
        Columns of X. They may be text, and are left out of the output.
    fence : bool, default False
        First hold far-out values within Tukey's outer fences.
    """

    def __init__(self, confounders: Sequence[Column] = (), fence: bool = False) -> None:
        self.confounders = confounders
        self.fence = fence

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._fit(X, None, self.confounders, adjust=True)


def _place(table: pd.DataFrame, column: Column) -> int:
    names = list(table.columns)
    if isinstance(column, str) and column in names:
        return names.index(column)
    if isinstance(column, int) and -len(names) <= column < len(names):
        return column % len(names)
    raise InputError(f"X has no column {column!r}.")
