"""The loop that keeps a pool of workers fed, whoever runs the pool."""

import pickle
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from raysel.backends.base import Backend, Prepare, UnitResult
from raysel.backends.batch import Death, Reply, Request, import_path
from raysel.backends.faults import MachineError
from raysel.backends.pickling import unsendable
from raysel.backends.scheduler import Batch, Scheduler

BATCHES_A_WORKER = 3  # one runs, and two wait in case the driver is busy
LOOK_SECONDS = 1  # while nothing arrives, how often to look for workers that have joined


class PooledBackend(Backend):
    batch_seconds: float  # long enough to hide what it costs to send a batch

    def __init__(self) -> None:
        self._in_flight: set[Future[Any]] = set()

    @abstractmethod
    def _start(self, request: Request, shared: Any) -> Future[Any]: ...

    @abstractmethod
    def _reply(self, task: Future[Any]) -> bytes | Death | None:
        """None for a task that was withdrawn, and is to be sent again."""

    @abstractmethod
    def _stop(self, task: Future[Any]) -> None: ...

    def _most_in_flight(self) -> int:
        return BATCHES_A_WORKER * self.workers

    def map(
        self,
        prepare: Prepare,
        shared: Any,
        families: Iterable[Sequence[Any]],
        time_limit: float | None = None,
    ) -> Iterator[list[UnitResult]]:
        scheduler = Scheduler(families, self.batch_seconds)
        pickled, path = _pickled(prepare), import_path()
        batches: dict[Future[Any], Batch] = {}
        done: SimpleQueue[Future[Any]] = SimpleQueue()
        results: list[UnitResult] = []
        try:
            while True:
                while len(batches) < self._most_in_flight() and (
                    batch := scheduler.next(self.workers, idle=self.workers - len(batches))
                ):
                    sizes = [len(family) for family in batch.families]
                    request = Request(pickled, _pickled(batch.families), sizes, time_limit, path)
                    task = self._start(request, shared)
                    batches[task] = batch
                    self._in_flight.add(task)
                    task.add_done_callback(done.put)
                if results:  # only now, so that workers are busy while the caller is
                    yield results
                if not batches:
                    return
                results = []
                fault = None
                for task in _arrived(done):
                    if task not in self._in_flight:
                        raise RuntimeError("The back end was closed.")
                    self._in_flight.remove(task)
                    batch = batches.pop(task)
                    try:
                        answer = self._reply(task)
                        if answer is None:
                            scheduler.withdrawn(batch)
                        elif not isinstance(answer, Death):
                            reply: Reply = pickle.loads(answer)
                            results += scheduler.finished(batch, reply.results)
                            fault = fault or reply.fault
                        elif given_up := scheduler.died(batch, answer, time_limit):
                            yield given_up  # before more is drawn, which may depend on it
                    except MachineError as error:
                        fault = error
                if fault:
                    if results:
                        yield results
                    raise fault
        finally:
            self._abandon(self._in_flight.intersection(batches))

    def close(self) -> None:
        self._abandon(set(self._in_flight))

    def _abandon(self, tasks: set[Future[Any]]) -> None:
        self._in_flight -= tasks
        # Waiting tasks go first, or a worker that was just stopped would take one up.
        for task in sorted(tasks, key=Future.running):
            self._stop(task)


def _arrived(done: SimpleQueue[Future[Any]]) -> list[Future[Any]]:
    try:
        first = done.get(timeout=LOOK_SECONDS)
    except Empty:
        return []
    return [first, *(done.get() for _ in range(done.qsize()))]


def _pickled(value: Any) -> bytes:
    try:
        pickled: bytes = cloudpickle.dumps(value)
    except Exception as error:
        raise unsendable(error) from error
    return pickled
