"""Two classes, scored by the AUC."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.linear import logistic, sigmoid
from raysel.metrics.auc import score_interval
from raysel.metrics.concordance import Pairs
from raysel.metrics.interval import Z95, Interval
from raysel.metrics.regression import fit_logistic
from raysel.metrics.validation import wilson
from raysel.outcomes.base import Link, Outcome
from raysel.outcomes.baselines import class_intercepts, site_log_shares
from raysel.outcomes.categorical import Categorical
from raysel.outcomes.regression import Regression
from raysel.outcomes.risk import HasRisk

LEAST_SLOPE = 1e-3  # so that probabilities never reverse the model's ranking


@dataclass(frozen=True)
class LogOdds(Link):
    slope: float
    intercept: float

    is_cross_fitted = True

    @classmethod
    def fit(cls, decisions: Floats, y: Ints, rows: int, beside: Floats | None = None) -> LogOdds:
        """Platt's method, on held-out decisions that cover `rows` rows many times over.

        The slope is that for rows which are alike in `beside`.
        """
        positives = y.mean() * rows
        softened = np.where(y == 1, (positives + 1) / (positives + 2), 1 / (rows - positives + 2))
        # One wild feature value gives a wild decision, which would flatten the slope for everyone.
        decisions = decisions.clip(*np.percentile(decisions, (2, 98)))
        # The penalty is too small to matter, unless the decisions are all alike.
        design = decisions[:, None] if beside is None else np.column_stack([decisions, beside])
        slopes, intercept = logistic(design, softened, np.ones(len(y)), 1e-6)
        if slopes[0] > LEAST_SLOPE:
            return cls(float(slopes[0]), intercept)
        return cls(LEAST_SLOPE, float(np.log(softened.mean() / (1 - softened.mean()))))

    def probabilities(self, decisions: Floats) -> Floats:
        return sigmoid(self.slope * decisions + self.intercept)

    @property
    def threshold(self) -> float:
        """The probability above which a row is called positive."""
        return float(self.probabilities(np.zeros(1))[0])

    def expected(self, decisions: Floats, sites: Ints, horizon: float | None) -> Floats:
        return self.probabilities(decisions[:, 0])

    def columns(self, decisions: Floats, sites: Ints, classes: Sequence[str]) -> dict[str, Any]:
        return {
            "probability": self.probabilities(decisions[:, 0]),
            "class": np.where(decisions[:, 0] > 0, classes[1], classes[0]),
        }

    def scale(self, classes: Sequence[str], target: str) -> list[tuple[str, float, float]]:
        return [(f"log odds of class {classes[1]}", self.slope, self.intercept)]


class TwoClasses(Categorical, HasRisk):
    """`y` is 1 for the positive class, which is called above a decision of 0."""

    kind = "classes"
    wording = "two classes"
    metric, metric_name = "auc", "AUC"
    link = LogOdds
    detail_names: ClassVar[dict[str, str]] = {
        "accuracy": "Accuracy",
        "f1": "F1",
        "recall": "Sensitivity",
        "specificity": "Specificity",
        "precision": "Precision",
    }

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.of_classes(self.y == 1, self.sites)

    @cached_property
    def _midway(self) -> Floats:
        return np.asarray((0.5 / np.bincount(self.y))[self.y])

    def status(self) -> tuple[Ints, Floats]:
        return self.y, np.ones(len(self))

    def observed_risk(self, patients: float) -> Interval:
        return wilson(self.y == 1, patients)

    def positive_class(self, classes: Sequence[str]) -> str:
        return classes[1]

    def separation(self, values: Floats, clipped: Floats) -> tuple[float, float]:
        [auc], _ = self.scores(values[None, :, None])
        return float(auc), _cohens_d(self.within_sites(clipped), self.y)

    def regression(self, groups: Ints) -> Regression:
        return Regression(fit_logistic, self.y, self.sites, groups)

    def tree_targets(self) -> Floats:
        return np.asarray(self.y[:, None], dtype=np.float64)

    def _response(self) -> Floats:
        return np.asarray(2.0 * self.y[:, None] - 1)

    def intercepts(self, decisions: Floats) -> Floats:
        """Midway between the classes, which weighs them equally."""
        return np.asarray(-self._midway @ decisions)

    def fit_link(self, decisions: Floats, held_out: Outcome, held_out_decisions: Floats) -> Link:
        if not self.sites.any():
            return LogOdds.fit(held_out_decisions[:, 0], held_out.y, len(self))
        centred = held_out.within_sites(held_out_decisions)[:, 0]
        site_log_odds = np.diff(site_log_shares(held_out.y, held_out.sites, 2))
        slope = LogOdds.fit(centred, held_out.y, len(self), site_log_odds).slope
        overall, by_site = class_intercepts(slope * decisions * [0, 1], self.y, self.sites)
        return LogOdds(slope, np.diff(overall).item(), baselines=np.diff(by_site) / slope)

    @property
    def weight(self) -> float:
        return self.pairs.count

    def scores(self, decisions: Floats) -> tuple[Floats, Floats]:
        return self.pairs.concordance(decisions[:, :, 0])

    def details(self, decisions: Floats) -> dict[str, Floats]:
        called, positive = decisions[:, :, 0] > 0, self.y == 1
        hits, rejections = (called & positive).sum(axis=1), (~called & ~positive).sum(axis=1)
        calls, positives = called.sum(axis=1), positive.sum()
        return {
            "accuracy": (hits + rejections) / len(self),
            "f1": 2 * hits / np.maximum(calls + positives, 1),
            "recall": hits / max(positives, 1),
            "specificity": rejections / max(len(self) - positives, 1),
            "precision": hits / np.maximum(calls, 1),
        }

    def evidence(self, values: Floats, groups: Ints) -> Floats:
        return (values - self.chance) / self.pairs.chance_error(groups)

    def interval(
        self, value: float, variance: float, groups: Ints, quantile: float = Z95
    ) -> Interval:
        return score_interval(value, self.patients_by_label(groups), variance, quantile)


def _cohens_d(values: Floats, y: Ints) -> float:
    negatives, positives = values[y == 0], values[y == 1]
    if not (len(negatives) and len(positives)):
        return math.nan
    squares = negatives.var() * len(negatives) + positives.var() * len(positives)
    spread = np.sqrt(squares / max(len(y) - 2, 1))
    return float((positives.mean() - negatives.mean()) / spread) if spread else math.nan
