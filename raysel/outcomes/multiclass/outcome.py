"""Several classes in one model, scored by the mean of each class's AUC against the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.dataset import Dataset
from raysel.kernels.shrinkage import signed_ridges
from raysel.metrics.auc import auc_variance, score_interval
from raysel.metrics.concordance import Pairs
from raysel.metrics.interval import Z95, Interval
from raysel.outcomes.base import Link, Outcome
from raysel.outcomes.baselines import class_intercepts, log_shares, site_log_shares
from raysel.outcomes.categorical import Categorical
from raysel.outcomes.classes.outcome import LEAST_SLOPE


@dataclass(frozen=True)
class Softmax(Link):
    slope: float
    intercepts: Floats

    @classmethod
    def fit(cls, decisions: Floats, y: Ints, rows: int, offset: Floats | float = 0) -> Softmax:
        """Platt's method for several classes: one slope, and an intercept a class."""
        from scipy.optimize import minimize

        count = decisions.shape[1]
        softened = (np.eye(count)[y] * rows / count + 1 / count) / (rows / count + 1)

        def loss(values: Floats) -> tuple[float, Floats]:
            logs = log_shares(values[0] * decisions + values[1:] + offset)
            errors = (np.exp(logs) - softened) / len(y)
            gradient = np.append(np.vdot(errors, decisions), errors.sum(axis=0))
            return float(-np.vdot(softened, logs) / len(y)), gradient

        bounds = [(LEAST_SLOPE, None)] + [(None, None)] * count
        best = minimize(loss, np.eye(count + 1)[0], jac=True, bounds=bounds).x
        return cls(float(best[0]), best[1:])

    def probabilities(self, decisions: Floats) -> Floats:
        return np.exp(log_shares(self.slope * decisions + self.intercepts))

    def expected(self, decisions: Floats, sites: Ints, horizon: float | None) -> Floats:
        return self.probabilities(decisions)

    def columns(self, decisions: Floats, sites: Ints, classes: Sequence[str]) -> dict[str, Any]:
        shares = zip(classes, self.probabilities(decisions).T, strict=True)
        called = {"class": np.array(classes)[decisions.argmax(axis=1)]}
        return called | {f"probability_{name}": share for name, share in shares}

    def scale(self, classes: Sequence[str], target: str) -> list[tuple[str, float, float]]:
        pairs = zip(classes, self.intercepts.tolist(), strict=True)
        return [(f"softmax score of class {name}", self.slope, shift) for name, shift in pairs]


@dataclass(frozen=True, eq=False)
class Multiclass(Categorical):
    """The class with the largest decision is called, which weighs the classes equally."""

    count: int = field(kw_only=True)

    kind = "multiclass"
    wording = "several classes"
    metric, metric_name = "auc", "macro AUC"
    link = Softmax
    shrinkage = 30
    detail_names: ClassVar[dict[str, str]] = {
        "balanced_accuracy": "Balanced accuracy",
        "accuracy": "Accuracy",
    }

    @classmethod
    def of(cls, dataset: Dataset, sites: Ints, times: Sequence[float] = ()) -> Self:
        return cls(dataset.y, sites, count=len(dataset.classes))

    @property
    def width(self) -> int:
        return self.count

    @cached_property
    def pairs(self) -> dict[int, Pairs]:
        """For each class that these rows can score."""
        pairs = {
            label: Pairs.of_classes(self.y == label, self.sites) for label in range(self.count)
        }
        return {label: found for label, found in pairs.items() if found.count}

    @cached_property
    def _averages(self) -> Floats:
        """Classes x rows: multiplying by it gives each class's mean."""
        members = self._response().T
        return np.asarray(members / np.maximum(members.sum(axis=1, keepdims=True), 1))

    def positive_patients(self, groups: Ints) -> int:
        return 0

    def tree_targets(self) -> Floats:
        return self._response()

    def _response(self) -> Floats:
        return np.asarray(np.eye(self.count)[self.y])

    @cached_property
    def residuals(self) -> Floats:
        if self.offset is None:
            return self.within_sites(self._response())
        priors = np.log(np.maximum(np.bincount(self.y, minlength=self.count), 1e-9))
        return self.within_sites(self._response() - np.exp(log_shares(self.offset + priors)))

    def linear_fits(self, Z: Floats, penalties: Floats, subsets: Ints, signed: int) -> Floats:
        """Shrunk linear discriminants. Unlike least squares, they lose no class between two others.

        A feature has no one direction here, so none is held to it.
        """
        centred = self.within_sites(Z)
        means = self._averages @ centred
        deviations = centred - means[self.y]
        scatter = deviations.T @ deviations
        weights = np.zeros((self.count, len(subsets), Z.shape[1]))
        for label in range(self.count):
            signed_ridges(
                scatter, means[label] * len(Z), penalties, subsets, 0, 0.0, weights[label]
            )
        return weights.transpose(1, 2, 0)

    def intercepts(self, decisions: Floats) -> Floats:
        own_means = np.einsum("kn,snk->sk", self._averages, decisions)
        return np.asarray(-(own_means + decisions.mean(axis=1)) / 2)

    def fit_link(self, decisions: Floats, held_out: Outcome, held_out_decisions: Floats) -> Link:
        if not self.sites.any():
            return Softmax.fit(held_out_decisions, held_out.y, len(self))
        centred = held_out.within_sites(held_out_decisions)
        offset = site_log_shares(held_out.y, held_out.sites, self.count)
        slope = Softmax.fit(centred, held_out.y, len(self), offset).slope
        overall, by_site = class_intercepts(slope * decisions, self.y, self.sites)
        return Softmax(slope, overall, baselines=by_site / slope)

    def cases(self, groups: Ints) -> int:
        """All but those of the largest class."""
        return sum(sorted(self.patients_by_label(groups))[:-1])

    @property
    def weight(self) -> float:
        return sum(pairs.count for pairs in self.pairs.values())

    def scores(self, decisions: Floats) -> tuple[Floats, Floats]:
        if not self.pairs:
            return np.full(len(decisions), np.nan), np.zeros(decisions.shape[:2])
        logs = log_shares(decisions)
        each = [pairs.concordance(logs[:, :, label]) for label, pairs in self.pairs.items()]
        values, influences = zip(*each, strict=True)
        return np.mean(values, axis=0), np.mean(influences, axis=0)

    def details(self, decisions: Floats) -> dict[str, Floats]:
        right = decisions.argmax(axis=2) == self.y
        return {
            "balanced_accuracy": (right @ self._averages[np.unique(self.y)].T).mean(axis=1),
            "accuracy": right.mean(axis=1),
        }

    def evidence(self, values: Floats, groups: Ints) -> Floats:
        # The mean of the classes' errors bounds the error of their mean.
        errors = [pairs.chance_error(groups) for pairs in self.pairs.values()] or [np.nan]
        return np.asarray((values - self.chance) / np.mean(errors))

    def interval(
        self, value: float, variance: float, groups: Ints, quantile: float = Z95
    ) -> Interval:
        # Two equal groups of the size whose AUC varies as a mean of independent classes' would.
        sizes, half = self.patients_by_label(groups), np.asarray(0.5)
        least = np.mean([auc_variance(half, (size, sum(sizes) - size)) for size in sizes])
        size = max(round(len(sizes) / (6 * least)), 1)
        return score_interval(value, (size, size), variance, quantile)
