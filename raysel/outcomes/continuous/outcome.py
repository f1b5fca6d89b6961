"""A measurement, scored by the held-out R²."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.dataset import Dataset
from raysel.metrics.interval import Z95, Interval
from raysel.metrics.regression import fit_least_squares
from raysel.outcomes.base import Link, Outcome
from raysel.outcomes.baselines import pulled
from raysel.outcomes.regression import Regression


@dataclass(frozen=True)
class Identity(Link):
    def columns(self, decisions: Floats, sites: Ints, classes: Sequence[str]) -> dict[str, Any]:
        return {"prediction": decisions[:, 0]}

    def scale(self, classes: Sequence[str], target: str) -> list[tuple[str, float, float]]:
        return [(target, 1.0, 0.0)]


@dataclass(frozen=True, eq=False)
class Continuous(Outcome):
    """R² is the share of the squared error of guessing `guess` that a model removes.

    In a trial that is the training mean, so a model that has learnt nothing scores 0. Without it,
    it is the rows' own mean. With sites, errors are measured about each site's mean error.
    """

    guess: float | None = field(default=None, kw_only=True)
    by_site: bool = field(default=False, kw_only=True)

    kind = "continuous"
    wording = "continuous outcomes"
    metric, metric_name = "r2", "R²"
    chance = 0.0
    link = Identity
    shrinkage = 40
    feature_cost = 0.002
    is_regression = True
    detail_names: ClassVar[dict[str, str]] = {
        "mae": "Mean absolute error",
        "correlation": "Correlation",
    }

    @classmethod
    def of(cls, dataset: Dataset, sites: Ints, times: Sequence[float] = ()) -> Self:
        return cls(dataset.y, sites, by_site=bool(sites.any()))

    def pooled(self) -> Self:
        return replace(super().pooled(), by_site=False)

    def held_out(self, train: Ints, test: Ints) -> Self:
        return replace(self.take(test), guess=float(self.y[train].mean()))

    def error_and_offset(self, decisions: Floats) -> tuple[float, float]:
        errors = decisions[:, 0] - self.y
        return float(np.abs(errors).mean()), float(errors.mean())

    def regression(self, groups: Ints) -> Regression:
        return Regression(fit_least_squares, self.y, self.sites, groups, self.y.std())

    def intercepts(self, decisions: Floats) -> Floats:
        return np.asarray(self.y.mean() - decisions.mean(axis=1))

    def fit_link(self, decisions: Floats, held_out: Outcome, held_out_decisions: Floats) -> Link:
        if not self.sites.any():
            return Identity()
        errors = pulled(self.y[:, None] - decisions, 0 * decisions, self.sites)
        return Identity(baselines=errors / np.maximum(np.bincount(self.sites), 1)[:, None])

    @property
    def weight(self) -> float:
        return float(np.square(self.within_sites(self.y)).sum())

    def scores(self, decisions: Floats) -> tuple[Floats, Floats]:
        errors = self.y - decisions[:, :, 0]
        deviations = self.y - (self.y.mean() if self.guess is None else self.guess)
        if self.by_site:
            errors = self.within_sites(errors.T).T
            deviations = self.within_sites(self.y)
        total = deviations @ deviations
        if total <= 1e-24 * (self.y @ self.y):
            return np.full(len(errors), np.nan), np.zeros(errors.shape)
        left = (errors**2).sum(axis=1) / total
        return 1 - left, (left[:, None] * deviations**2 - errors**2) / total

    def details(self, decisions: Floats) -> dict[str, Floats]:
        predicted = self.within_sites(decisions[:, :, 0].T).T
        observed = self.within_sites(self.y)
        spreads = np.sqrt((predicted**2).sum(axis=1) * (observed @ observed))
        return {
            "mae": np.abs(self.y - decisions[:, :, 0]).mean(axis=1),
            "correlation": predicted @ observed / np.maximum(spreads, 1e-300),
        }

    def evidence(self, values: Floats, groups: Ints) -> Floats:
        # No model removes more error than its squared correlation with the outcome.
        return np.asarray(np.sign(values) * np.sqrt(np.abs(values) * len(np.unique(groups))))

    def interval(
        self, value: float, variance: float, groups: Ints, quantile: float = Z95
    ) -> Interval:
        """Symmetric in the logarithm of the error left, which keeps it under 1."""
        left = max(1 - value, 1e-12)
        # One patient's worth of the total: the least by which two models can be told apart.
        error = max(np.sqrt(variance) / left, 1 / len(np.unique(groups)))
        factor = float(np.exp(min(quantile * error, 20)))
        return Interval(value, 1 - left * factor, 1 - left / factor)
