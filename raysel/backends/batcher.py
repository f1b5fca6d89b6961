"""Which units travel together, and what is tried again when a worker dies."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

from raysel.backends.attempt import timed_out
from raysel.backends.base import UnitResult
from raysel.backends.batch import Death
from raysel.backends.faults import MachineError

MOST_FAMILIES = 256  # in one batch, however cheap they are
SMALLEST_SHARE = 12  # of a full batch: a smaller one costs more to send than it evens out
TRIES = 3  # before a unit counts as the cause of its workers' deaths


class Batch(NamedTuple):
    families: list[Sequence[Any]]
    deaths: int = 0

    @property
    def units(self) -> list[Any]:
        return [unit for family in self.families for unit in family]

    def without(self, places: range) -> list[Sequence[Any]]:
        """What is left of the families without the units at these places."""
        place = iter(range(len(self.units)))
        left = ([unit for unit in family if next(place) not in places] for family in self.families)
        return [family for family in left if family]


class Batcher:
    def __init__(self, families: Iterable[Sequence[Any]], batch_seconds: float) -> None:
        self._source = filter(len, families)
        self._batch_seconds = batch_seconds
        self._per_batch = 0  # not known until a batch has come back
        self._drawn: deque[Sequence[Any]] = deque()
        self._ready: deque[Batch] = deque()

    def next(self, workers: int, idle: int) -> Batch | None:
        if self._ready:
            return self._ready.popleft()
        # Two batches a worker are drawn ahead, so batches shrink as the families run out.
        shares = 2 * workers
        # At first only idle workers get one: a caller may drop what turns out never to end.
        ahead = shares * self._per_batch or idle
        self._drawn.extend(islice(self._source, max(0, ahead - len(self._drawn))))
        if not self._drawn or ahead <= 0:
            return None
        if len(self._drawn) < idle:
            pieces = -(-idle // len(self._drawn))
            self._ready.extend(Batch([piece]) for piece in _split(self._drawn.popleft(), pieces))
            return self._ready.popleft()
        share = max(-(-len(self._drawn) // shares), self._per_batch // SMALLEST_SHARE)
        count = min(self._per_batch or 1, share, len(self._drawn))
        return Batch([self._drawn.popleft() for _ in range(count)])

    def is_empty(self) -> bool:
        if not self._drawn:
            self._drawn.extend(islice(self._source, 1))
        return not (self._drawn or self._ready)

    def finished(self, batch: Batch, replies: Sequence[tuple[Any, ...]]) -> list[UnitResult]:
        units = batch.units
        results = [UnitResult(unit, *reply) for unit, reply in zip(units, replies, strict=False)]
        if len(results) < len(units):
            self._drawn.extendleft(reversed(batch.without(range(len(results)))))
        families_run = len(batch.families) * len(results) / len(units)
        seconds = max(sum(result.seconds for result in results), 1e-9)
        affordable = int(self._batch_seconds * families_run / seconds)
        self._per_batch = max(1, min(affordable, MOST_FAMILIES))
        return results

    def withdrawn(self, batch: Batch) -> None:
        """Queue it again, and hold nothing against it."""
        self._ready.append(batch)

    def died(self, batch: Batch, death: Death, time_limit: float | None) -> list[UnitResult]:
        """Queue what deserves another try, and give the result of what does not."""
        units = batch.units
        place = 0 if len(units) == 1 else death.unit
        if place is None:
            # No unit is to blame, as when a node is lost. If it happens again, each goes alone.
            suspects = [[[unit]] for unit in units] if batch.deaths else [batch.families]
            self._ready.extend(Batch(list(families), 1) for families in suspects)
            return []
        self._drawn.extendleft(reversed(batch.without(range(place, place + 1))))
        if death.timeout and time_limit is not None:
            return [timed_out(units[place], time_limit)]
        if batch.deaths + 1 == TRIES:
            if death.fault:
                raise MachineError(f"{death.fault}, and two earlier tries were lost too")
            return [UnitResult(units[place], "crashed", f"its worker died {TRIES} times", 0.0)]
        self._ready.append(Batch([[units[place]]], batch.deaths + 1))
        return []


def _split(family: Sequence[Any], pieces: int) -> list[Sequence[Any]]:
    """Neighbours stay together, since they have most in common."""
    pieces = min(pieces, len(family))
    cuts = [len(family) * piece // pieces for piece in range(pieces + 1)]
    return [family[start:stop] for start, stop in pairwise(cuts)]
