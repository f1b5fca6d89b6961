"""The loop that keeps a pool of workers fed, whoever runs the pool."""

import pickle
from abc import abstractmethod
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from raysel.backends.base import Arrival, Backend, UnitResult, Work
from raysel.backends.batch import Death, Reply, Request, import_path
from raysel.backends.batcher import Batch, Batcher
from raysel.backends.faults import MachineError
from raysel.backends.pickling import unsendable

BATCHES_A_WORKER = 3  # one runs, and two wait in case the driver is busy
LOOK_SECONDS = 1  # while nothing arrives, how often to look for workers that have joined


class Feed:
    """One piece of work while it runs."""

    def __init__(self, work: Work, batch_seconds: float) -> None:
        self.work, self.batcher = work, Batcher(work.families, batch_seconds)
        self.prepare, self.import_path = _pickled(work.prepare), import_path()
        self.in_flight = 0
        self.arrived: list[UnitResult] = []

    def request(self, batch: Batch) -> Request:
        families, sizes = _pickled(batch.families), [len(family) for family in batch.families]
        return Request(self.prepare, families, sizes, self.work.time_limit, self.import_path)

    def arrival(self, is_last: bool = False) -> Arrival:
        results, self.arrived = self.arrived, []
        return Arrival(self.work, results, is_last)


Sent = dict[Future[Any], tuple[Feed, Batch]]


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

    def run(self, queue: deque[Work]) -> Generator[Arrival]:
        feeds: list[Feed] = []
        sent: Sent = {}
        done: SimpleQueue[Future[Any]] = SimpleQueue()
        try:
            while queue or feeds:
                while queue:
                    feeds.append(Feed(queue.popleft(), self.batch_seconds))
                self._send(feeds, sent, done)
                for feed in list(feeds):  # only now, so that workers are busy while the caller is
                    if not feed.in_flight and feed.batcher.is_empty():
                        feeds.remove(feed)
                        yield feed.arrival(is_last=True)
                    elif feed.arrived:
                        yield feed.arrival()
                if sent and not queue:
                    yield from self._receive(feeds, sent, done)
        finally:
            self._abandon(self._in_flight.intersection(sent))

    def _send(self, feeds: list[Feed], sent: Sent, done: SimpleQueue[Future[Any]]) -> None:
        for feed in sorted(feeds, key=lambda feed: not feed.work.goes_first):
            while len(sent) < self._most_in_flight() and (
                batch := feed.batcher.next(self.workers, idle=self.workers - len(sent))
            ):
                task = self._start(feed.request(batch), feed.work.shared)
                sent[task] = feed, batch
                feed.in_flight += 1
                self._in_flight.add(task)
                task.add_done_callback(done.put)

    def _receive(
        self, feeds: list[Feed], sent: Sent, done: SimpleQueue[Future[Any]]
    ) -> Iterator[Arrival]:
        """Give each feed what has come back. Only what cannot wait is yielded."""
        fault = None
        for task in _arrived(done):
            if task not in self._in_flight:
                raise RuntimeError("The back end was closed.")
            self._in_flight.remove(task)
            feed, batch = sent.pop(task)
            feed.in_flight -= 1
            try:
                answer = self._reply(task)
                if answer is None:
                    feed.batcher.withdrawn(batch)
                elif not isinstance(answer, Death):
                    reply: Reply = pickle.loads(answer)
                    feed.arrived += feed.batcher.finished(batch, reply.results)
                    fault = fault or reply.fault
                elif given_up := feed.batcher.died(batch, answer, feed.work.time_limit):
                    # Before more is drawn, which may depend on it.
                    yield Arrival(feed.work, given_up, is_last=False)
            except MachineError as error:
                fault = error
        if fault:
            yield from (feed.arrival() for feed in feeds)
            raise fault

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
