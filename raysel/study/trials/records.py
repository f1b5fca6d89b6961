"""What the trials gave. All else in a result is derived from this."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from raysel.arrays import Ints
from raysel.backends.base import UnitResult
from raysel.kernels.subsets import unpadded
from raysel.preprocessing.scaling import NO_COLUMNS
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import Unit
from raysel.study.trials.scoreboard import Scoreboard, ScoredMethod

SKIPPED = UnitResult(None, "error", "not tried, after another try of this method was ended", 0.0)


class Records:
    def __init__(self, plan: Plan, done: Mapping[Unit, UnitResult]) -> None:
        self.plan, self.trials = plan, plan.trials
        self.units = [
            [
                done.get(Unit("trial", 0, trial, method), SKIPPED)
                for trial in range(len(self.trials))
            ]
            for method in range(len(plan.problem.candidates))
        ]
        self.failures: dict[int, UnitResult] = {}
        for method, tries in enumerate(self.units):
            if failed := [unit for unit in tries if unit.status != "ok"]:
                self.failures[method] = min(failed, key=lambda unit: unit is SKIPPED)
        complete = {
            method: [unit.value for unit in tries]
            for method, tries in enumerate(self.units)
            if method not in self.failures
        }
        self.board = Scoreboard(plan.problem, self.trials, complete)
        self._rows = {scored.method: scored for scored in self.board.rows()}

    @property
    def rows(self) -> dict[int, ScoredMethod]:
        """Each method that has not failed, at the size that the summary shows."""
        return {
            method: scored for method, scored in self._rows.items() if method not in self.failures
        }

    @property
    def contenders(self) -> list[ScoredMethod]:
        scored_methods = self.board.scored_methods
        return [
            entry
            for entry in scored_methods
            if entry.candidate.eligible and entry.method not in self.failures
        ]

    @property
    def best_clinical(self) -> ScoredMethod | None:
        """The model of the clinical variables alone; the best, if each classifier has one."""
        alone = [scored for scored in self.rows.values() if not scored.candidate.stages]
        return max(alone, key=lambda scored: scored.mean, default=None)

    def table(self) -> pa.Table:
        """A row for each method and trial."""
        trials, data = self.trials, self.plan.dataset
        units = [unit for tries in self.units for unit in tries]
        selected, decisions, values = [], [], []
        for method, tries in enumerate(self.units):
            scored = self._rows.get(method)
            for trial, unit in enumerate(tries):
                ok, choice = unit.status == "ok", scored.choice if scored else -1
                selected.append(unit.value.selected[choice] if ok else NO_COLUMNS)
                decisions.append(unit.value.decisions[choice].ravel() if ok else np.empty(0))
                if scored:
                    values.append(scored.values[trial])
                elif ok:
                    values.append(trials.outcomes[trial].scores(unit.value.decisions)[0][choice])
                else:
                    values.append(np.nan)

        numbers = np.tile(np.arange(len(trials)), len(self.units))
        columns, test_rows = _unpadded_lists(selected), _lists(trials.test_rows)
        tested = np.concatenate(trials.test_rows)
        beside_rows = partial(pa.LargeListArray.from_arrays, test_rows.offsets)
        outcome = trials.splitter.outcome
        known = {"test_patients": data.groups.astype(np.int32)} | outcome.recorded()
        if data.sites is not None:
            known["test_sites"] = outcome.sites.astype(np.int32)
        names = pa.array(data.features).take(columns.values)
        return pa.table(
            {
                "method": [c.name for c in self.plan.problem.candidates for _ in trials.test_rows],
                "trial": numbers,
                "status": ["skipped" if unit is SKIPPED else unit.status for unit in units],
                "reason": ["" if unit.status == "ok" else unit.value for unit in units],
                "selected": pa.LargeListArray.from_arrays(columns.offsets, names),
                outcome.metric: values,
                "inner_score": [u.value.inner_score if u.status == "ok" else np.nan for u in units],
                "seconds": [unit.seconds for unit in units],
                "test_rows": test_rows.take(numbers),
                **{
                    name: beside_rows(recorded[tested]).take(numbers)
                    for name, recorded in known.items()
                },
                "test_scores": _lists(decisions),
            }
        )


def _lists(arrays: Sequence[Any]) -> pa.LargeListArray:
    offsets = np.cumsum([0, *map(len, arrays)])
    return pa.LargeListArray.from_arrays(offsets, np.concatenate(arrays))


def _unpadded_lists(subsets: Sequence[Ints]) -> pa.LargeListArray:
    every, offsets = np.concatenate(subsets), np.cumsum([0, *map(len, subsets)])
    kept_before = np.append(0, np.cumsum(every >= 0))
    return pa.LargeListArray.from_arrays(kept_before[offsets], unpadded(every))
