"""What every back end does: hold data once, and run units of work on it."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from raysel.backends.machine import Node

# Called once a batch with the shared value. What it returns runs the batch's units in order, so it
# may keep what they have in common.
Prepare = Callable[[Any], Callable[[Any], Any]]


class UnitResult(NamedTuple):
    unit: Any
    status: Literal["ok", "error", "crashed", "timeout"]
    value: Any  # the unit's return value if ok, else one line that says what happened
    seconds: float


@dataclass(frozen=True, eq=False)
class Work:
    """Units that read one shared value.

    A family is a run of units with work in common, such as the methods of one trial. Families are
    drawn only as workers need them.
    """

    prepare: Prepare
    shared: Any
    families: Iterable[Sequence[Any]]
    time_limit: float | None = None  # in seconds, for each unit
    goes_first: bool = False  # before other work that waits


class Arrival(NamedTuple):
    work: Work
    results: list[UnitResult]
    is_last: bool  # of this work; it may then have no results


class Backend(ABC):
    workers: int

    @abstractmethod
    def share(self, value: Any) -> Any:
        """A handle by which workers read `value`: its arrays read-only and without a copy."""

    @abstractmethod
    def run(self, queue: deque[Work]) -> Generator[Arrival]:
        """Run every unit once, and yield results as they arrive, in any order.

        The caller may add to the queue whenever something arrives, and earlier work goes first.
        If a machine runs out of memory or disk, what has finished is yielded, and then
        MachineError is raised.
        """

    def map(
        self,
        prepare: Prepare,
        shared: Any,
        families: Iterable[Sequence[Any]],
        time_limit: float | None = None,
    ) -> Iterator[list[UnitResult]]:
        """`run`, for one piece of work."""
        with closing(self.run(deque([Work(prepare, shared, families, time_limit)]))) as arrivals:
            yield from (arrival.results for arrival in arrivals if arrival.results)

    @abstractmethod
    def close(self) -> None:
        """Let go of shared data and of any work in flight."""

    def nodes(self) -> list[Node]:
        """The machines of its cluster, if it has one."""
        return []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
