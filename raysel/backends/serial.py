"""Everything in this process, where a debugger can follow. Nothing can be stopped here."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from typing import Any

from raysel.backends.attempt import attempt, prepared
from raysel.backends.base import Arrival, Backend, Work
from raysel.backends.faults import MachineError
from raysel.backends.pickling import from_parts, pickled_parts
from raysel.backends.threads import one_thread
from raysel.errors import InputError


class SerialBackend(Backend):
    workers = 1

    def share(self, value: Any) -> Any:
        try:
            return from_parts(pickled_parts(value))
        except InputError:  # what cannot be pickled can still run here
            return value

    def run(self, queue: deque[Work]) -> Generator[Arrival]:
        while queue:
            work = queue.popleft()
            for family in filter(len, work.families):
                yield from self._run_family(work, family)
            yield Arrival(work, [], is_last=True)

    def _run_family(self, work: Work, family: Sequence[Any]) -> Iterator[Arrival]:
        results = []
        try:
            with one_thread():
                run = prepared(lambda: work.prepare(work.shared))
                for unit in family:
                    results.append(attempt(run, unit, work.time_limit))
        except MachineError:
            yield Arrival(work, results, is_last=False)
            raise
        yield Arrival(work, results, is_last=False)

    def close(self) -> None:
        """Nothing is held."""
