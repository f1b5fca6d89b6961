"""A pack of units as a worker sees it, and the trail that tells how a worker died.

A worker writes a dot to its trail before each unit. The time limit is kept by faulthandler, whose
watchdog needs no GIL and so ends native code too; it writes "Timeout" to the same trail.
"""

import faulthandler
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from time import monotonic
from typing import Any, NamedTuple

import cloudpickle

from raysel.backends.attempt import attempt, one_line, prepared
from raysel.backends.base import Outcome, Prepare

# Setting the watchdog starts a thread, so units that begin within this time share one.
WATCHDOG_SLACK = 0.1
# A pack that runs long hands back what it has not begun, so that the rest is journalled.
SECONDS_BETWEEN_FAMILIES = 4.0
SECONDS_WITHIN_FAMILY = 20.0


class Pack(NamedTuple):
    prepare: bytes
    families: bytes
    sizes: list[int]
    time_limit: float | None
    import_path: list[str]


class Death(NamedTuple):
    unit: int | None  # the place in its pack of the unit that was running, if that is known
    timeout: bool

    @classmethod
    def from_trail(cls, trail: bytes) -> "Death":
        rest = trail.lstrip(b".")
        begun = len(trail) - len(rest)
        return cls(begun - 1 if begun else None, rest.startswith(b"Timeout"))


def import_path() -> list[str]:
    return [os.path.abspath(folder) for folder in sys.path]


def run_pack(
    pack: Pack,
    shared: Callable[[], Any],
    trail: int,
    cap_threads: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> bytes:
    """The pickled (status, value, seconds) of the pack's first units: all, unless it ran long."""
    families: list[Sequence[Any]] = [range(size) for size in pack.sizes]

    def prepare() -> Callable[[Any], Any]:
        families[:] = pickle.loads(pack.families)
        make: Prepare = pickle.loads(pack.prepare)
        value = shared()
        stack.enter_context(cap_threads())  # now that unpickling has loaded the libraries
        return make(value)

    with ExitStack() as stack:
        stack.callback(faulthandler.cancel_dump_traceback_later)
        outcomes = _run_families(prepared(prepare), families, pack.time_limit, trail)
    try:
        reply: bytes = cloudpickle.dumps([outcome[1:] for outcome in outcomes])
    except Exception:
        reply = cloudpickle.dumps([_sendable(outcome)[1:] for outcome in outcomes])
    return reply


def _run_families(
    run: Callable[[Any], Any], families: list[Sequence[Any]], time_limit: float | None, trail: int
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    start, watched_since, slowest = monotonic(), -WATCHDOG_SLACK, 0.0
    for family in families:
        for place, unit in enumerate(family):
            now = monotonic()
            # The slowest unit may have done the family's shared work, which a split repeats.
            budget = max(SECONDS_WITHIN_FAMILY, 3 * slowest) if place else SECONDS_BETWEEN_FAMILIES
            if outcomes and now - start > budget:
                return outcomes
            if time_limit is not None and now - watched_since >= WATCHDOG_SLACK:
                faulthandler.dump_traceback_later(
                    time_limit + WATCHDOG_SLACK, exit=True, file=trail
                )
                watched_since = now
            os.write(trail, b".")
            outcomes.append(attempt(run, unit, time_limit))
            slowest = max(slowest, outcomes[-1].seconds)
    return outcomes


def _sendable(outcome: Outcome) -> Outcome:
    try:
        cloudpickle.dumps(outcome.value)
    except Exception as error:
        return outcome._replace(status="error", value=one_line(error))
    return outcome
