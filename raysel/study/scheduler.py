"""Getting a study's units done: on the back end, through the journal, with progress."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from raysel.backends.base import Backend, UnitResult
from raysel.study.journal import Journal
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import Unit
from raysel.study.trials.worker import Worker

Progress = Callable[[str, int, int], None]  # the stage, units done, units in all


class Runner:
    def __init__(
        self, plan: Plan, backend: Backend, journal: Journal | None, progress: Progress
    ) -> None:
        self.plan, self.backend, self.journal, self.progress = plan, backend, journal, progress
        self.shared = backend.share(plan.problem)

    def run(
        self, stage: str, families: Sequence[Sequence[Unit]], tries: bool = True
    ) -> dict[Unit, UnitResult]:
        """Each unit's result. Once a try of a method has to be ended, its others are left out.

        Units that are not single `tries` have no time limit, and never stand for one method.
        """
        earlier = self.journal.earlier if self.journal else {}
        done = {unit: earlier[unit] for units in families for unit in units if unit in earlier}
        total = sum(map(len, families))
        ended = _ended(list(done.values())) if tries else set()

        def pending() -> Iterator[list[Unit]]:
            for family in families:
                if units := [u for u in family if u not in done and u.method not in ended]:
                    yield units

        self.progress(stage, len(done), total)
        limit = self.plan.settings.time_limit if tries else None
        for results in self.backend.map(Worker, self.shared, pending(), limit):
            if self.journal:
                self.journal.append(results)
            done.update({result.unit: result for result in results})
            ended |= _ended(results) if tries else set()
            self.progress(stage, len(done), total)
        return done

    def succeeded(self, stage: str, units: Sequence[Unit], tries: bool = True) -> dict[Unit, Any]:
        """Run units that share no work, and give the value of each that ended well."""
        done = self.run(stage, [[unit] for unit in units], tries=tries)
        return {unit: attempt.value for unit, attempt in done.items() if attempt.status == "ok"}

    def refit(self, method: int, choice: int) -> UnitResult:
        """Fit on all rows. One search alone spreads its shards or candidates instead."""
        unit, problem = Unit("final", method=method, choice=choice), self.plan.problem
        last = problem.candidates[method].stages[-1].method
        if last.spreads and self.backend.workers > 1:
            from raysel.backends.serial import SerialBackend

            with SerialBackend() as here:
                spreading = partial(Worker, backend=self.backend)
                [[result]] = here.map(spreading, here.share(problem), [[unit]])
        else:
            limit = self.plan.settings.time_limit
            [[result]] = self.backend.map(Worker, self.shared, [[unit]], limit)
        return result


def _ended(results: Sequence[UnitResult]) -> set[int]:
    return {result.unit.method for result in results if result.status in ("timeout", "crashed")}
