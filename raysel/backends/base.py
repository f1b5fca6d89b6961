"""What every back end does: hold data once, and run units of work on it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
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


class Backend(ABC):
    workers: int

    @abstractmethod
    def share(self, value: Any) -> Any:
        """A handle by which workers read `value`: its arrays read-only and without a copy."""

    @abstractmethod
    def map(
        self,
        prepare: Prepare,
        shared: Any,
        families: Iterable[Sequence[Any]],
        time_limit: float | None = None,
    ) -> Iterator[list[UnitResult]]:
        """Run every unit once, and yield results as they arrive, in any order.

        A family is a run of units that share work, such as the methods of one trial. Families
        are drawn only as workers need them. `time_limit` is in seconds, for each unit.

        If a machine runs out of memory or disk, what has finished is yielded, and then
        MachineError is raised.
        """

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
