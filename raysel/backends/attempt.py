"""One try of one unit."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

from raysel.backends.allocator import keep_freed_memory
from raysel.backends.base import UnitResult
from raysel.backends.faults import one_line, raise_if_machine_fault

FAILURES = (Exception, SystemExit)


def attempt(run: Callable[[Any], Any], unit: Any, time_limit: float | None) -> UnitResult:
    """Raises MachineError for a failure that is not the unit's own."""
    start = perf_counter()
    try:
        value = run(unit)
    except FAILURES as error:
        raise_if_machine_fault(error)
        return UnitResult(unit, "error", one_line(error), perf_counter() - start)
    seconds = perf_counter() - start
    if time_limit is not None and seconds > time_limit:
        return timed_out(unit, time_limit)
    return UnitResult(unit, "ok", value, seconds)


def prepared(prepare: Callable[[], Callable[[Any], Any]]) -> Callable[[Any], Any]:
    """What runs units. If it cannot be made, every unit fails for that reason."""
    keep_freed_memory()
    try:
        return prepare()
    except FAILURES as error:
        reason = error

        def fail(_: Any) -> None:
            raise reason.with_traceback(None)

        return fail


def timed_out(unit: Any, time_limit: float) -> UnitResult:
    return UnitResult(unit, "timeout", f"over the time limit of {time_limit:g} s", time_limit)
