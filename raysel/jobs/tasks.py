"""Many tasks on one back end. A task yields work, and is sent its results."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from typing import Any, NamedTuple

from raysel.backends.base import Backend, UnitResult, Work
from raysel.jobs.messages import Call, run_calls


class Round(NamedTuple):
    work: Work
    # If given, it takes the results that are "ok" as they arrive, and the task gets only the rest.
    on_success: Callable[[UnitResult], None] | None = None


type Task = Generator[Round, list[UnitResult]]


def run_tasks(backend: Backend, tasks: Iterable[Task]) -> None:
    """A task starts only when there is room, so the driver's memory stays flat."""
    waiting, queue = iter(tasks), deque[Work]()
    running: dict[Work, tuple[Task, Round, list[UnitResult]]] = {}

    def advance(task: Task, results: list[UnitResult] | None) -> None:
        with suppress(StopIteration):
            turn = next(task) if results is None else task.send(results)
            running[turn.work] = task, turn, []
            queue.append(turn.work)

    def fill() -> None:
        while len(running) < 3 * backend.workers + 1 and (task := next(waiting, None)):
            advance(task, None)

    try:
        fill()
        with closing(backend.run(queue)) as arrivals:
            for work, results, is_last in arrivals:
                task, turn, kept = running[work]
                for result in results:
                    keep = (
                        turn.on_success
                        if turn.on_success and result.status == "ok"
                        else kept.append
                    )
                    keep(result)
                if is_last:
                    del running[work]
                    advance(task, kept)
                    fill()
    finally:
        for task, _, _ in running.values():
            task.close()


def calls(
    shared: Any, units: Iterable[Call], time_limit: float | None = None, goes_first: bool = False
) -> Work:
    return Work(run_calls, shared, ([unit] for unit in units), time_limit, goes_first)


def reason_of(result: UnitResult) -> str:
    return str(result.value).removeprefix("InputError: ")
