"""Drives a study through its stages: on a back end, through its journal, with progress."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from raysel.backends.base import Backend, UnitResult, Work
from raysel.backends.serial import SerialBackend
from raysel.study.journal import Journal
from raysel.study.orders import Done, WorkOrder
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import Unit
from raysel.study.result.stored import StoredResult
from raysel.study.stages import stages_of
from raysel.study.trials.worker import Worker

Progress = Callable[[str, int, int], None]  # the stage, units done, units in all


def no_progress(stage: str, done: int, total: int) -> None: ...


@dataclass(frozen=True, eq=False)
class Study:
    plan: Plan
    journal: Journal | None = None
    progress: Progress = no_progress
    earlier: Done = field(default_factory=dict)  # units that were done elsewhere


def run_study(study: Study, backend: Backend) -> StoredResult:
    running = RunningStudy(study, backend)
    while True:
        orders = {order.work: order for order in running.open_orders}
        with closing(backend.run(deque(orders))) as arrivals:
            for work, results, is_last in arrivals:
                orders[work].receive(results)
                if is_last:
                    running.open_orders.remove(orders[work])
        if (result := running.advance()) is not None:
            return result


class RunningStudy:
    def __init__(self, study: Study, backend: Backend) -> None:
        self.study, self.backend = study, backend
        self.shared = backend.share(study.plan.problem)
        self.done: dict[Unit, UnitResult] = {}
        self._stages = stages_of(study.plan)
        self.open_orders = [OpenOrder(self, order) for order in next(self._stages)]

    def advance(self) -> StoredResult | None:
        """Hand the stage what it asked for, until it needs the workers again or has the result."""
        while not self.open_orders:
            done, self.done = self.done, {}
            try:
                orders = self._stages.send(done)
            except StopIteration as finished:
                result: StoredResult = finished.value
                return result
            for order in orders:
                if order.is_refit and self._spreads(order.families[0][0]):
                    self._refit_here(order)
                else:
                    self.open_orders.append(OpenOrder(self, order))
        return None

    def _spreads(self, unit: Unit) -> bool:
        stages = self.study.plan.problem.candidates[unit.method].stages
        return bool(stages) and stages[-1].method.spreads and self.backend.workers > 1

    def _refit_here(self, order: WorkOrder) -> None:
        """One search alone spreads its shards or candidates over the workers."""
        spreading, here = partial(Worker, backend=self.backend), SerialBackend()
        [[result]] = here.map(spreading, here.share(self.study.plan.problem), order.families)
        self.done[result.unit] = result


class OpenOrder:
    def __init__(self, running: RunningStudy, order: WorkOrder) -> None:
        self.running, self.order = running, order
        self.journal = None if order.is_refit else running.study.journal
        self.total, self.count = sum(map(len, order.families)), 0
        self.ended: set[int] = set()  # methods of which a try had to be ended
        earlier = self.journal.earlier if self.journal else running.study.earlier
        self._record(
            [earlier[unit] for units in order.families for unit in units if unit in earlier]
        )
        limit = running.study.plan.settings.time_limit if order.are_tries else None
        self.work = Work(Worker, running.shared, self._pending(), limit)

    def receive(self, results: Sequence[UnitResult]) -> None:
        if results:
            if self.journal:
                self.journal.append(results)
            self._record(results)
            self._report()

    def _pending(self) -> Iterator[list[Unit]]:
        self._report()
        done = self.running.done
        for family in self.order.families:
            yield [unit for unit in family if unit not in done and unit.method not in self.ended]

    def _record(self, results: Sequence[UnitResult]) -> None:
        self.count += len(results)
        for result in results:
            self.running.done[result.unit] = result
            if self.order.are_tries and result.status in ("timeout", "crashed"):
                self.ended.add(result.unit.method)

    def _report(self) -> None:
        """A round's orders run together, so only the first that is open shows."""
        shown = next(
            order
            for order in self.running.open_orders
            if order.count < order.total or order is self
        )
        if shown is self and self.total and not self.order.is_refit:
            self.running.study.progress(self.order.label, self.count, self.total)
