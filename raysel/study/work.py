"""The unit of work: one method on one split. This is all that a worker imports of a study."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.backends.base import Backend
from raysel.errors import InputError
from raysel.kernels.concordance import auc
from raysel.metrics.interval import UNDEFINED, Interval
from raysel.metrics.optimism import winner
from raysel.metrics.stability import stability
from raysel.scoring.classifiers import Training
from raysel.scoring.predictors import Predictor
from raysel.selectors.all_features import AllFeatures
from raysel.selectors.method import Method, Selection, Step
from raysel.selectors.sample import Sample
from raysel.selectors.scaling import Scaling, fit_scaling
from raysel.study.splits import Split, Splitter

# (kind, shuffle, number, method). Plain tuples, because thousands cross to the workers.
#   "trial": that trial, under that shuffle of the labels (0 for none)
#   "site": leave that site out
#   "final": fit on all rows
#   "permutation": a whole study under that shuffle, with `number` trials and a tuple of methods
Unit = tuple[str, int, int, Any]


class Stage(NamedTuple):
    method: Method
    key: str  # equal for stages that rank alike


class Candidate(NamedTuple):
    name: str
    stages: tuple[Stage, ...]
    eligible: bool  # to win

    @property
    def supervised(self) -> bool:
        return any(stage.method.supervised for stage in self.stages)

    def stability(self, chosen: Floats, d: int) -> Interval:
        """Keeping everything is no choice, even if constant columns make it look like one."""
        keeps_all = all(isinstance(stage.method, AllFeatures) for stage in self.stages)
        return UNDEFINED if keeps_all else stability(chosen, d)


@dataclass(frozen=True, eq=False)
class Problem:
    X: Floats
    gaps: Ints  # the columns with missing values
    sites: Ints | None
    splitter: Splitter
    candidates: tuple[Candidate, ...]
    judge: Callable[[Training], Predictor]


class Try(NamedTuple):
    selected: Ints  # best first
    decisions: Floats  # for the test rows
    auc: float
    inner_score: float  # a search's own score of its choice


class Final(NamedTuple):
    scaling: Scaling  # of the chosen columns, best first
    predictor: Predictor
    path: tuple[Step, ...]


class Fold:
    """One split, and everything that methods have worked out on it."""

    def __init__(self, problem: Problem, y: Ints, split: Split, backend: Backend | None = None):
        self.problem, self.test, self.test_y = problem, split.test, y[split.test]
        if len(np.unique(y[split.train])) < 2:
            raise InputError("the training rows hold one class")
        self.scaling, moments = fit_scaling(problem.X, split.train, y[split.train], problem.gaps)
        if not len(self.scaling.columns):
            raise InputError("no feature varies on the training rows")
        values = partial(self.scaling.apply, problem.X, split.train)
        groups = problem.splitter.groups[split.train]
        self.sample = Sample(values, moments, y[split.train], groups, split.seed, backend)
        self.judged: dict[bytes, tuple[Floats, float]] = {}

    def attempt(self, method: int) -> Try:
        chosen, path = self._select(method)
        rising = np.sort(chosen)
        if (key := rising.tobytes()) not in self.judged:
            test = self.scaling.take(rising).apply(self.problem.X, self.test)
            decisions = self._fit(rising).decide(test)
            if not np.isfinite(decisions).all():
                raise ArithmeticError("the classifier gave a prediction that is not a number")
            self.judged[key] = decisions, auc(decisions, self.test_y)
        inner_score = path[-1].score if path else math.nan
        return Try(self.scaling.columns[chosen], *self.judged[key], inner_score)

    def final(self, method: int) -> Final:
        chosen, path = self._select(method)
        return Final(self.scaling.take(chosen), self._fit(chosen), path)

    def _select(self, method: int) -> tuple[Ints, tuple[Step, ...]]:
        """Positions in the sample, best first, and the last stage's path in the table's columns."""
        *filters, last = self.problem.candidates[method].stages
        sample, positions = self.sample, None
        for stage in filters:
            kept = np.sort(_chosen(stage, sample)[0])
            sample, positions = sample.take(kept), kept if positions is None else positions[kept]
        chosen, selection = _chosen(last, sample)
        if positions is None:
            positions = np.arange(sample.Z.shape[1])
        path = tuple(
            replace(step, columns=tuple(self.scaling.columns[positions[[*step.columns]]].tolist()))
            for step in selection.path
        )
        return positions[chosen], path

    def _fit(self, chosen: Ints) -> Predictor:
        sample = self.sample
        Z = sample.Z.take(chosen, axis=1)
        return self.problem.judge(Training(Z, sample.y, sample.groups, sample.seed))


def _chosen(stage: Stage, sample: Sample) -> tuple[Ints, Selection]:
    if stage.key not in sample.memo:
        sample.memo[stage.key] = stage.method.select(sample)
    selection: Selection = sample.memo[stage.key]
    if not selection.most:
        raise InputError("it chose no feature")
    return selection.order[: min(selection.most, stage.method.n_features)], selection


class Worker:
    """Runs units in order. Those of one split in a row share its Fold."""

    def __init__(self, problem: Problem, backend: Backend | None = None) -> None:
        self.problem, self.backend = problem, backend
        self.current: dict[tuple[str, int, int], Fold] = {}

    def __call__(self, unit: Unit) -> Any:
        kind, shuffle, number, method = unit
        if kind == "permutation":
            return self._best_auc(shuffle, number, method)
        if (key := unit[:3]) not in self.current:
            self.current.clear()  # first, so that two folds are never in memory
            self.current[key] = self._fold(*key)
        fold = self.current[key]
        return fold.final(method) if kind == "final" else fold.attempt(method)

    def _fold(self, kind: str, shuffle: int, number: int) -> Fold:
        splitter = self.problem.splitter.shuffled(shuffle) if shuffle else self.problem.splitter
        if kind == "trial":
            split = splitter.trial(number)
        elif kind == "site":
            split = splitter.without(np.flatnonzero(self.problem.sites == number))
        else:
            split = splitter.without(np.empty(0, dtype=np.int64))
        return Fold(self.problem, splitter.y, split, self.backend)

    def _best_auc(self, shuffle: int, trials: int, methods: Sequence[int]) -> float:
        """The mean AUC of the method that wins under these shuffled labels."""
        tries: dict[int, list[Try]] = {method: [] for method in methods}
        for trial in range(trials):
            for method in list(tries):
                try:
                    tries[method].append(self(("trial", shuffle, trial, method)))
                except Exception:  # as in the real study, a method that fails cannot win
                    del tries[method]
        if not tries:
            return 0.5
        d = self.problem.X.shape[1]
        aucs = np.array([np.mean([one.auc for one in own]) for own in tries.values()])
        stabilities = [
            self.problem.candidates[method].stability(selection_matrix(own)[0], d).value
            for method, own in tries.items()
        ]
        return float(aucs[winner(aucs, np.array(stabilities))])


def selection_matrix(tries: Sequence[Try]) -> tuple[Floats, Ints]:
    """Trials x the columns that were ever chosen, and those columns."""
    columns, places = np.unique(np.concatenate([t.selected for t in tries]), return_inverse=True)
    chosen = np.zeros((len(tries), len(columns)))
    chosen[np.repeat(np.arange(len(tries)), [len(t.selected) for t in tries]), places] = 1
    return chosen, columns
