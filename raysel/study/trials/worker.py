"""What a worker does with each kind of unit."""

from dataclasses import replace
from typing import Any

import numpy as np

from raysel.backends.base import Backend
from raysel.backends.faults import raise_if_machine_fault
from raysel.models.kernel_ridge import KernelRidge
from raysel.outcomes.multiclass.outcome import Multiclass
from raysel.preprocessing.scaling import NO_COLUMNS
from raysel.resampling.splits import Splitter
from raysel.study.planning.problem import Problem, TrialResult, Unit
from raysel.study.planning.trials import Trials
from raysel.study.trials.fold import Fold
from raysel.study.trials.scoreboard import Scoreboard


class Worker:
    """Runs units in order. Those of one split in a row share its Fold."""

    def __init__(self, problem: Problem, backend: Backend | None = None) -> None:
        self.problem, self.backend = problem, backend
        self.current: dict[tuple[str, int, int], Fold] = {}

    def __call__(self, unit: Unit) -> Any:
        if unit.kind == "permutation":
            return self._winners_performance(unit)
        if unit.kind in ("site marks", "site marks left"):
            return self._site_marks(unit)
        if (key := (unit.kind, unit.shuffle, unit.number)) not in self.current:
            self.current.clear()  # first, so that two folds are never in memory
            self.current[key] = self._fold(unit)
        fold, candidate = self.current[key], self.problem.candidates[unit.method]
        if unit.choice is not None:
            candidate = candidate._replace(choices=(candidate.choices[unit.choice],))
        return fold.final(candidate) if unit.kind == "final" else fold.attempt(candidate)

    def _fold(self, unit: Unit) -> Fold:
        problem = self.problem
        splitter = problem.splitter.shuffled(unit.shuffle) if unit.shuffle else problem.splitter
        preparation, sites = problem.preparation, problem.inputs.sites
        if unit.kind == "site":
            split = splitter.without(sites == unit.number)
        elif unit.kind == "final":
            split = splitter.without(np.zeros(len(sites), dtype=bool))
            # New patients may have a gap anywhere.
            preparation = replace(preparation, to_fill=np.arange(problem.inputs.X.shape[1]))
        else:
            split = splitter.trial(unit.number)
        if unit.kind == "features only":
            preparation = replace(preparation, clinical=NO_COLUMNS)
        return Fold(
            replace(problem, preparation=preparation), splitter.outcome, split, self.backend
        )

    def _winners_performance(self, unit: Unit) -> float:
        """A short study, choice of winner and all. It is the statistic of the permutation test."""
        results: dict[int, list[TrialResult]] = {method: [] for method in unit.among}
        for trial in range(unit.number):
            for method in list(results):
                try:
                    results[method].append(self(Unit("trial", unit.shuffle, trial, method)))
                except Exception as error:  # as in the real study, a method that fails cannot win
                    raise_if_machine_fault(error)
                    del results[method]
        splitter = self.problem.splitter
        trials = Trials(splitter.shuffled(unit.shuffle) if unit.shuffle else splitter, unit.number)
        board = Scoreboard(self.problem, trials, results)
        return board.winner(board.scored_methods).mean if results else splitter.outcome.chance

    def _site_marks(self, unit: Unit) -> float:
        """The macro AUC with which a model of all features tells the sites apart."""
        problem, sites = self.problem, self.problem.inputs.sites
        by_site = Multiclass(sites, np.zeros_like(sites), count=int(sites.max()) + 1)
        splitter = Splitter(by_site, problem.splitter.groups, problem.splitter.seed)
        split, harmonize = splitter.trial(unit.number), unit.kind == "site marks left"
        preparation = replace(problem.preparation, clinical=NO_COLUMNS, harmonize=harmonize)
        fold = Fold(replace(problem, preparation=preparation), by_site, split)
        decisions = fold.decide(KernelRidge(), np.arange(len(fold.recipe.columns))[None])
        return float(by_site.take(split.test).scores(decisions)[0][0])
