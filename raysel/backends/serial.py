"""Everything in this process, where a debugger can follow. Nothing can be stopped here."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from raysel.backends.attempt import attempt, prepared
from raysel.backends.base import Backend, Prepare, UnitResult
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

    def map(
        self,
        prepare: Prepare,
        shared: Any,
        families: Iterable[Sequence[Any]],
        time_limit: float | None = None,
    ) -> Iterator[list[UnitResult]]:
        for family in filter(len, families):
            results = []
            try:
                with one_thread():
                    run = prepared(lambda: prepare(shared))
                    for unit in family:
                        results.append(attempt(run, unit, time_limit))
            except MachineError:
                if results:
                    yield results
                raise
            yield results

    def close(self) -> None:
        """Nothing is held."""
