"""How a stage asks for work. It yields orders, and is sent the results once all have come."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from raysel.backends.base import UnitResult
from raysel.study.planning.problem import Unit


class WorkOrder(NamedTuple):
    label: str  # as the progress bar names it
    families: Sequence[Sequence[Unit]]
    # Single tries of a method have a time limit, and once one has to be ended the rest lapse.
    are_tries: bool = True
    is_refit: bool = False  # too large for the journal, and too short for a progress bar


type Done = Mapping[Unit, UnitResult]
type StudyStage[Value] = Generator[list[WorkOrder], Done, Value]


def singly(label: str, units: Iterable[Unit], are_tries: bool = True) -> WorkOrder:
    """For units that have no work in common."""
    return WorkOrder(label, [[unit] for unit in units], are_tries)


def refit_order(unit: Unit) -> WorkOrder:
    return WorkOrder("refit", [[unit]], is_refit=True)


def values_of(done: Done) -> dict[Unit, Any]:
    """Of the units that ended well."""
    return {unit: result.value for unit, result in done.items() if result.status == "ok"}
