"""The one scorer behind the searches: a batch of subsets in, their scores out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels import linear
from raysel.kernels.svm import measure, score_folds, score_parts
from raysel.models.predictors import decisions_of, kernel_matrix
from raysel.models.svm import Svm
from raysel.outcomes.base import Outcome
from raysel.resampling.patients import Patients

Subset = tuple[int, ...]
InnerValidation = Literal["multi_supervised", "holdout", "kfold", "loo"]
Metric = Literal["auc", "accuracy", "balanced_accuracy"]
HOLDOUT_TRAIN = 0.7
LOWEST_SCORE = -0.99  # R² has no floor, and searches need one


@dataclass(frozen=True)
class Scoring:
    validation: InnerValidation = "kfold"
    metric: Metric = "auc"  # for two classes; any other outcome is scored by its own
    n_parts: int = 5
    svm: Svm = Svm()  # noqa: RUF009  (it is frozen)
    estimator: Any = None  # a scikit-learn estimator, in place of the SVM


class SubsetScorer:
    """Scores subsets of Z's columns, on inner splits that keep a patient's rows together.

    Two classes get the SVM. Other outcomes get its least-squares form, on their residuals.
    """

    def __init__(
        self, Z: Floats, outcome: Outcome, groups: Ints, scoring: Scoring, seed: int
    ) -> None:
        self.scoring = scoring
        self.seed = seed
        fold_of = _folds(Patients(outcome.labels, groups), scoring, np.random.default_rng(seed))
        self.rows = np.argsort(fold_of, kind="stable")
        self.features = np.ascontiguousarray(Z.T[:, self.rows], dtype=np.float32)
        self.outcome = outcome.take(self.rows)
        self.bounds = np.concatenate([[0], np.bincount(fold_of).cumsum()])
        self.by_folds = scoring.validation in ("kfold", "loo")
        self.trainers = 1 if scoring.validation == "holdout" else len(self.bounds) - 1
        # One patient has no AUC, so leave-one-out is measured on all its decisions together.
        self.pools = self.bounds[[0, -1]] if scoring.validation == "loo" else self.bounds
        self.two_classes = outcome.kind == "classes"
        self.mix = scoring.svm.mix()
        self.metric = get_args(Metric).index(scoring.metric)

    def __call__(self, subsets: Sequence[Subset], bars: Sequence[float] | None = None) -> Floats:
        """The scores. One that is no better than its bar may be overstated, up to that bar."""
        scores = np.empty(len(subsets))
        limits = np.full(len(subsets), -1.0) if bars is None else np.array(bars)
        if self.scoring.estimator is not None or not self.two_classes:
            scores[:] = [self._score(s, bar) for s, bar in zip(subsets, limits, strict=True)]
        elif subsets:
            width = max(map(len, subsets))
            padded = np.array([subset + (-1,) * (width - len(subset)) for subset in subsets])
            common = (self.features, self.outcome.y, self.costs, self.bounds, self.mix, self.metric)
            if self.by_folds:
                score_folds(*common, self.pools, padded, scores)
            else:
                score_parts(*common, self.trainers, padded, limits, scores)
        return scores.round(12)  # so that equal means compare equal

    @cached_property
    def costs(self) -> Floats:
        fitted = pairwise(self.bounds[[0, -1]] if self.by_folds else self.bounds)
        return np.concatenate([self.scoring.svm.costs(self.outcome.y[a:b]) for a, b in fitted])

    @cached_property
    def tested(self) -> list[tuple[slice, Outcome]]:
        """The rows that are measured together, and their outcome."""
        return [(slice(a, b), self.outcome.take(np.arange(a, b))) for a, b in pairwise(self.pools)]

    def _score(self, subset: Subset, bar: float) -> float:
        X = self.features[list(subset)].T.astype(np.float64)
        if self.by_folds:
            decisions = self._left_out(X)
            return float(
                np.mean([self._measure(decisions[at], scorer) for at, scorer in self.tested])
            )
        worst = np.inf
        for train, _ in self.tested[: self.trainers]:
            decisions = self._decide(X, np.arange(len(X))[train], X)
            others = [(at, scorer) for at, scorer in self.tested if at != train]
            worst = min(worst, *(self._measure(decisions[at], scorer) for at, scorer in others))
            if worst <= bar:
                break
        return worst

    def _measure(self, decisions: Floats, outcome: Outcome) -> float:
        return float(self.measured(decisions[None], outcome)[0])

    def measured(self, decisions: Floats, outcome: Outcome) -> Floats:
        """The score of each of a stack of decisions."""
        if self.two_classes:
            return np.array(
                [
                    measure(fold_decisions[:, 0], outcome.y, self.metric)
                    for fold_decisions in decisions
                ]
            )
        if outcome.is_regression:  # decisions are of the residuals, and R² is of the outcome itself
            decisions = decisions + self.outcome.y.mean()
            decisions = decisions if outcome.offset is None else decisions + outcome.offset
        values = outcome.scores(decisions)[0]
        return np.where(np.isnan(values), outcome.chance, np.maximum(values, LOWEST_SCORE))

    def _left_out(self, X: Floats) -> Floats:
        """Each part's decisions, from a fit to the other parts."""
        parts = [slice(a, b) for a, b in pairwise(self.bounds)]
        if self.scoring.estimator is not None:
            everyone = np.arange(len(X))
            return np.concatenate([self._decide(X, np.delete(everyone, p), X[p]) for p in parts])
        root = linear.inverse_root(kernel_matrix(X, X, self.mix).astype(np.float64), self._penalty)
        inverse, target = root.T @ root, self.outcome.residuals
        dual = inverse @ target
        if len(parts) == len(X):
            return np.asarray(target - dual / inverse.diagonal()[:, None])
        errors = np.concatenate([np.linalg.solve(inverse[p, p], dual[p]) for p in parts])
        return np.asarray(target - errors)

    @property
    def _penalty(self) -> float:
        return 2 / self.scoring.svm.C

    def _decide(self, X: Floats, train: Ints, new: Floats) -> Floats:
        if self.scoring.estimator is None:
            gram = kernel_matrix(X[train], X[train], self.mix).astype(np.float64)
            dual = linear.solve_positive(gram, self._penalty, self.outcome.residuals[train])
            return np.asarray(kernel_matrix(new, X[train], self.mix) @ dual)
        outcome = self.outcome.take(train)
        model = seeded_clone(self.scoring.estimator, self.seed).fit(X[train], outcome.as_target())
        decisions = decisions_of(model, new, outcome.width)
        return decisions - self.outcome.y.mean() if outcome.is_regression else decisions


def seeded_clone(estimator: Any, seed: int) -> Any:
    """A fresh copy of a scikit-learn object, with `seed` wherever it had none."""
    from sklearn.base import clone

    values = estimator.get_params()
    unset = [key for key in values if key.endswith("random_state") and values[key] is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def _folds(patients: Patients, scoring: Scoring, random: np.random.Generator) -> Ints:
    patients.need_two_of_each_class()
    if scoring.validation == "holdout":
        return (~patients.split(HOLDOUT_TRAIN, random)).astype(np.int64)
    # A part that is trained on alone needs more than one patient of a class.
    parts = patients.folds(scoring.n_parts, random, 3 if scoring.validation != "kfold" else 1)
    return patients.of_row if scoring.validation == "loo" else parts
