"""The loop that keeps a pool of workers fed, whoever runs the pool."""

import pickle
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

import cloudpickle

from raysel.backends.base import Backend, Outcome, Prepare
from raysel.backends.frozen import unsendable
from raysel.backends.pack import Death, Pack, import_path
from raysel.backends.packing import Batch, Packer

PACKS_A_WORKER = 3  # one runs, and two wait in case the driver is busy


class PooledBackend(Backend):
    pack_seconds: float  # long enough to hide what it costs to send a pack

    def __init__(self) -> None:
        self._in_flight: set[Future[Any]] = set()

    @abstractmethod
    def _start(self, pack: Pack, shared: Any) -> Future[Any]: ...

    @abstractmethod
    def _reply(self, task: Future[Any]) -> bytes | Death: ...

    @abstractmethod
    def _stop(self, task: Future[Any]) -> None: ...

    def _most_in_flight(self) -> int:
        return PACKS_A_WORKER * self.workers

    def map(
        self,
        prepare: Prepare,
        shared: Any,
        families: Iterable[Sequence[Any]],
        time_limit: float | None = None,
    ) -> Iterator[list[Outcome]]:
        packer = Packer(families, self.pack_seconds)
        pickled, path = _pickled(prepare), import_path()
        batches: dict[Future[Any], Batch] = {}
        done: SimpleQueue[Future[Any]] = SimpleQueue()
        outcomes: list[Outcome] = []
        try:
            while True:
                while len(batches) < self._most_in_flight() and (
                    batch := packer.next(self.workers, idle=self.workers - len(batches))
                ):
                    sizes = [len(family) for family in batch.families]
                    pack = Pack(pickled, _pickled(batch.families), sizes, time_limit, path)
                    task = self._start(pack, shared)
                    batches[task] = batch
                    self._in_flight.add(task)
                    task.add_done_callback(done.put)
                if outcomes:  # only now, so that workers are busy while the caller is
                    yield outcomes
                if not batches:
                    return
                outcomes = []
                for _ in range(max(1, done.qsize())):
                    task = done.get()
                    if task not in self._in_flight:
                        raise RuntimeError("The back end was closed.")
                    self._in_flight.remove(task)
                    batch, reply = batches.pop(task), self._reply(task)
                    if not isinstance(reply, Death):
                        outcomes += packer.finished(batch, pickle.loads(reply))
                    elif given_up := packer.died(batch, reply, time_limit):
                        yield given_up  # before more is drawn, which may depend on it
        finally:
            self._abandon(self._in_flight.intersection(batches))

    def close(self) -> None:
        self._abandon(set(self._in_flight))

    def _abandon(self, tasks: set[Future[Any]]) -> None:
        self._in_flight -= tasks
        # Waiting tasks go first, or a worker that was just stopped would take one up.
        for task in sorted(tasks, key=Future.running):
            self._stop(task)


def _pickled(value: Any) -> bytes:
    try:
        pickled: bytes = cloudpickle.dumps(value)
    except Exception as error:
        raise unsendable(error) from error
    return pickled
