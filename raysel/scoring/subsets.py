"""The one scorer behind both searches: a batch of subsets in, their scores out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.svm import measure, score_folds, score_parts
from raysel.scoring.patients import Patients
from raysel.scoring.svm import Svm

Subset = tuple[int, ...]
Validation = Literal["multi_supervised", "holdout", "kfold", "loo"]
Metric = Literal["auc", "accuracy", "balanced_accuracy"]
HOLDOUT_TRAIN = 0.7


@dataclass(frozen=True)
class Scoring:
    validation: Validation = "kfold"
    metric: Metric = "auc"
    n_parts: int = 5
    svm: Svm = Svm()  # noqa: RUF009  (it is frozen)
    estimator: Any = None  # a scikit-learn classifier, in place of the SVM


class SubsetScorer:
    """Scores subsets of Z's columns, on inner splits that keep a patient's rows together."""

    def __init__(self, Z: Floats, y: Ints, groups: Ints, scoring: Scoring, seed: int) -> None:
        self.scoring = scoring
        self.seed = seed
        part = _parts(Patients(y, groups), scoring, np.random.default_rng(seed))
        self.rows = np.argsort(part, kind="stable")
        self.features = np.ascontiguousarray(Z.T[:, self.rows], dtype=np.float32)
        self.y = y[self.rows]
        self.bounds = np.concatenate([[0], np.bincount(part).cumsum()])
        self.by_folds = scoring.validation in ("kfold", "loo")
        self.trainers = 1 if scoring.validation == "holdout" else len(self.bounds) - 1
        # One patient has no AUC, so leave-one-out is measured on all its decisions together.
        self.pools = self.bounds[[0, -1]] if scoring.validation == "loo" else self.bounds
        fitted = self.bounds[[0, -1]] if self.by_folds else self.bounds
        self.costs = np.concatenate([scoring.svm.costs(self.y[a:b]) for a, b in pairwise(fitted)])
        self.mix = scoring.svm.mix()
        self.metric = get_args(Metric).index(scoring.metric)

    def __call__(self, subsets: Sequence[Subset], bars: Sequence[float] | None = None) -> Floats:
        """The scores. One that is no better than its bar may be overstated, up to that bar."""
        if self.scoring.estimator is not None:
            return np.array([self._with_estimator(subset) for subset in subsets])
        scores = np.empty(len(subsets))
        if not subsets:
            return scores
        width = max(map(len, subsets))
        padded = np.array([subset + (-1,) * (width - len(subset)) for subset in subsets])
        common = (self.features, self.y, self.costs, self.bounds, self.mix, self.metric)
        if self.by_folds:
            score_folds(*common, self.pools, padded, scores)
        else:
            limits = np.full(len(subsets), -1.0) if bars is None else np.array(bars)
            score_parts(*common, self.trainers, padded, limits, scores)
        return scores.round(12)  # so that equal means compare equal

    def _with_estimator(self, subset: Subset) -> float:
        X = self.features[list(subset)].T.astype(np.float64)
        parts = [np.arange(a, b) for a, b in pairwise(self.bounds)]
        if not self.by_folds:
            return min(self._part_scores(X, parts))
        everyone = np.arange(len(X))
        decisions = [self._decide(X, np.delete(everyone, part), part) for part in parts]
        pooled = np.concatenate(decisions)
        scores = [measure(pooled[a:b], self.y[a:b], self.metric) for a, b in pairwise(self.pools)]
        return round(float(np.mean(scores)), 12)

    def _part_scores(self, X: Floats, parts: list[Ints]) -> Iterator[float]:
        for train in parts[: self.trainers]:
            decisions = self._decide(X, train, np.arange(len(X)))
            tests = [part for part in parts if part is not train]
            yield from (measure(decisions[p], self.y[p], self.metric) for p in tests)

    def _decide(self, X: Floats, train: Ints, test: Ints) -> Floats:
        model = seeded_clone(self.scoring.estimator, self.seed).fit(X[train], self.y[train])
        if hasattr(model, "decision_function"):
            return np.array(model.decision_function(X[test]), dtype=np.float64)
        return np.array(model.predict_proba(X[test])[:, 1] - 0.5, dtype=np.float64)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """A fresh copy of a scikit-learn object, with `seed` wherever it had none."""
    from sklearn.base import clone

    values = estimator.get_params()
    unset = [key for key in values if key.endswith("random_state") and values[key] is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def _parts(patients: Patients, scoring: Scoring, random: np.random.Generator) -> Ints:
    if scoring.validation == "holdout":
        return (~patients.split(HOLDOUT_TRAIN, random)).astype(np.int64)
    # A part that is trained on alone needs more than one patient of a class.
    parts = patients.parts(scoring.n_parts, random, 3 if scoring.validation != "kfold" else 1)
    return patients.of_row if scoring.validation == "loo" else parts
