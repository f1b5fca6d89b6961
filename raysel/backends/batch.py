"""A batch of units as a worker runs it, and the progress file that tells how a worker died.

A worker writes a dot to that file before each unit. The time limit is kept by faulthandler, whose
watchdog needs no GIL and so ends native code too; it writes "Timeout" to the same file.
"""

import faulthandler
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from time import monotonic
from typing import Any, NamedTuple

import cloudpickle

from raysel.backends.attempt import attempt, prepared
from raysel.backends.base import Prepare, UnitResult
from raysel.backends.faults import MachineError, one_line, raise_if_machine_fault

# Setting the watchdog starts a thread, so units that begin within this time share one.
WATCHDOG_SLACK = 0.1
# A batch that runs long hands back what it has not begun, so that the rest is journalled.
SECONDS_BETWEEN_FAMILIES = 4.0
SECONDS_WITHIN_FAMILY = 20.0


class Request(NamedTuple):
    prepare: bytes
    families: bytes
    sizes: list[int]
    time_limit: float | None
    import_path: list[str]


class Reply(NamedTuple):
    results: list[tuple[Any, ...]]  # status, value and seconds of the batch's first units
    fault: MachineError | None  # why the next one was not finished, if the machine is to blame


class Death(NamedTuple):
    unit: int | None  # the place in its batch of the unit that was running, if that is known
    timeout: bool
    fault: str | None = None  # what happened, if the machine is to blame

    @classmethod
    def from_progress(cls, progress: bytes, fault: str | None) -> Death:
        rest = progress.lstrip(b".")
        begun = len(progress) - len(rest)
        return cls(begun - 1 if begun else None, rest.startswith(b"Timeout"), fault)


def import_path() -> list[str]:
    return [os.path.abspath(folder) for folder in sys.path]


def run_batch(
    request: Request,
    shared: Callable[[], Any],
    progress: int,
    cap_threads: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> bytes:
    """A pickled Reply. It covers all units, unless the batch ran long or the machine failed."""
    families: list[Sequence[Any]] = [range(size) for size in request.sizes]

    def prepare() -> Callable[[Any], Any]:
        families[:] = pickle.loads(request.families)
        make: Prepare = pickle.loads(request.prepare)
        value = shared()
        stack.enter_context(cap_threads())  # now that unpickling has loaded the libraries
        return make(value)

    results: list[UnitResult] = []
    fault = None
    with ExitStack() as stack:
        stack.callback(faulthandler.cancel_dump_traceback_later)
        try:
            for result in _run_families(prepared(prepare), families, request.time_limit, progress):
                results.append(result)
        except MachineError as error:
            fault = MachineError(*error.args)  # without the frames that hold the memory
    try:
        reply: bytes = cloudpickle.dumps(Reply([result[1:] for result in results], fault))
    except Exception:
        reply = cloudpickle.dumps(_sendable(results, fault))
    return reply


def _run_families(
    run: Callable[[Any], Any],
    families: list[Sequence[Any]],
    time_limit: float | None,
    progress: int,
) -> Iterator[UnitResult]:
    start, watched_since, slowest, begun = monotonic(), -WATCHDOG_SLACK, 0.0, False
    for family in families:
        for place, unit in enumerate(family):
            now = monotonic()
            # The slowest unit may have done the family's shared work, which a split repeats.
            budget = max(SECONDS_WITHIN_FAMILY, 3 * slowest) if place else SECONDS_BETWEEN_FAMILIES
            if begun and now - start > budget:
                return
            if time_limit is not None and now - watched_since >= WATCHDOG_SLACK:
                faulthandler.dump_traceback_later(
                    time_limit + WATCHDOG_SLACK, exit=True, file=progress
                )
                watched_since = now
            os.write(progress, b".")
            result = attempt(run, unit, time_limit)
            slowest, begun = max(slowest, result.seconds), True
            yield result


def _sendable(results: list[UnitResult], fault: MachineError | None) -> Reply:
    """A value that cannot be pickled becomes its unit's error."""
    sendable: list[tuple[Any, ...]] = []
    for result in results:
        try:
            cloudpickle.dumps(result.value)
        except Exception as error:
            try:
                raise_if_machine_fault(error)
            except MachineError as exhausted:
                return Reply(sendable, exhausted)
            result = result._replace(status="error", value=one_line(error))
        sendable.append(result[1:])
    return Reply(sendable, fault)
