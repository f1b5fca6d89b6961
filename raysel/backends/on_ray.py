"""Batches as Ray tasks, and shared data in Ray's object store."""

import hashlib
import logging
import math
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from raysel.backends import ray_connection  # isort: skip - sets what Ray reads on import

import ray
from ray import exceptions
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysel.backends import ray_worker
from raysel.backends.batch import Death, Request
from raysel.backends.faults import MachineError
from raysel.backends.machine import Node
from raysel.backends.pickling import pickled_parts
from raysel.backends.pooled import PooledBackend
from raysel.errors import InputError

RECOUNT_SECONDS = 2  # clusters grow and shrink
ANSWER_SECONDS = 30  # the longest wait for a node to tell of its tasks
REMINDER_SECONDS = 60
NODE_LABEL = "ray.io/node-id"
NO_CORES = "The cluster has no CPUs. Waiting for a worker to join ..."
NODE_LOST = "a node of the cluster was lost"
OUT_OF_MEMORY = "a worker was ended because its node ran out of memory"

log = logging.getLogger("raysel")

# Ray would retry a whole batch blindly; the batcher knows which unit to blame.
_run: Any = ray.remote(num_cpus=1, max_retries=0)(ray_worker.run)
_take_remains: Any = ray.remote(num_cpus=0, max_retries=0)(ray_worker.take_remains)
_running: Any = ray.remote(num_cpus=0, max_retries=0)(ray_worker.running)
_DatasetStore: Any = ray.remote(num_cpus=0, max_restarts=-1)(ray_worker.DatasetStore)

# Starting an actor takes half a second of a core, so a private Ray keeps one for the next study.
# On a cluster it would keep its node from being scaled down.
_idle_stores: dict[str | None, Any] = {}


@dataclass(eq=False)
class Stored:
    """One array, or one pickle, for as long as a handle needs it."""

    reference: Any


class RayBackend(PooledBackend):
    def __init__(self, workers: int | None, address: str | None) -> None:
        super().__init__()
        shared_with_others = ray_connection.joins_cluster(address)
        ray_connection.connect(self, workers, address)
        self._wanted, self._run = workers, _run
        self._tasks: WeakKeyDictionary[Future[Any], tuple[Any, str]] = WeakKeyDictionary()
        self._node_cores, self._reminded = _cores_by_node(), -math.inf
        self._count_workers()
        if shared_with_others and self._cores and not ray.available_resources().get("CPU"):
            log.warning("All of the cluster's CPUs are in use. Waiting for a turn ...")
        self._private_node = None if shared_with_others else ray_connection.own_node()
        self.store = _idle_stores.pop(self._private_node, None) or _new_store()
        self._stored: WeakValueDictionary[bytes, Stored] = WeakValueDictionary()

    def nodes(self) -> list[Node]:
        driver_node = ray_connection.own_node()
        return [
            Node(
                node["NodeManagerHostname"],
                int(node["Resources"].get("CPU", 0)),
                int(node["Resources"].get("memory", 0)),
                has_driver=node["NodeID"] == driver_node,
            )
            for node in _live_nodes()
        ]

    def share(self, value: Any) -> list[Stored]:
        shared = [self._store(part) for part in pickled_parts(value)]
        self._hold()
        return shared

    def close(self) -> None:
        if self.store is not None and ray.is_initialized():
            super().close()
            node = ray_connection.own_node()
            if node == self._private_node and node not in _idle_stores:
                self.store.hold.remote([])
                _idle_stores[node] = self.store
            else:
                ray.kill(self.store)
        self.store = None
        for stored in self._stored.values():
            stored.reference = None
        ray_connection.release(self)

    def _store(self, part: memoryview) -> Stored:
        """By content, so that studies of one table hold it once."""
        key = hashlib.sha256(part).digest()
        try:
            stored = self._stored.get(key) or Stored(ray.put(np.frombuffer(part, np.uint8)))
        except (exceptions.ObjectStoreFullError, exceptions.OutOfDiskError) as error:
            raise MachineError("Ray's object store has no room for the table") from error
        self._stored[key] = stored
        return stored

    def _hold(self) -> None:
        self.store.hold.remote([stored.reference for stored in self._stored.values()])

    def _count_workers(self) -> None:
        earlier, self._node_cores = self._node_cores, _cores_by_node()
        before, self._cores = sum(earlier.values()), sum(self._node_cores.values())
        if lost := earlier.keys() - self._node_cores.keys():
            # Tasks like the earlier ones would queue behind Ray's requests to the lost nodes.
            self._run = _run.options(label_selector={NODE_LABEL: f"!in({','.join(lost)})"})
            self._withdraw_stranded()
        if not self._cores and (before or time.monotonic() - self._reminded > REMINDER_SECONDS):
            self._reminded = time.monotonic()
            log.warning(NO_CORES)
        elif self._cores != before:
            log.warning(f"CPUs in the cluster: {self._cores}.")
        # Work is queued even for no cores, since that is what makes an autoscaler add some.
        self.workers = max(1, min(self._wanted or self._cores, self._cores))
        # Larger clusters get larger batches, since the driver spends a millisecond on each.
        self.batch_seconds = min(max(0.25, self.workers / 50), 2)
        self._counted = time.monotonic()

    def _withdraw_stranded(self) -> None:
        """Ray waits minutes for a task on a node that went silent, even once it calls that dead.

        It does not say where a task is, so all that no live node is running are sent again.
        """
        tasks = {token: task for task, (_, token) in self._tasks.items()}
        for answer in _ask_nodes(_running, list(tasks)):
            for token in answer:
                tasks.pop(token, None)
        for task in tasks.values():
            if task.cancel():  # unless it has just finished
                ray.cancel(self._tasks[task][0], force=True)

    def _most_in_flight(self) -> int:
        if self.store is None:
            raise RuntimeError("The back end was closed.")
        if time.monotonic() - self._counted > RECOUNT_SECONDS:
            self._count_workers()
            self._hold()  # in case the actor was restarted
        # Tasks that wait would run at once on the cores that the user asked to leave free.
        return self.workers if self.workers < self._cores else super()._most_in_flight()

    def _start(self, request: Request, shared: list[Stored]) -> Future[Any]:
        token = uuid.uuid4().hex
        reference = self._run.remote(request, token, *(stored.reference for stored in shared))
        task: Future[Any] = reference.future()
        self._tasks[task] = reference, token
        return task

    def _reply(self, task: Future[Any]) -> bytes | Death | None:
        _, token = self._tasks.pop(task)
        if task.cancelled():
            return None
        try:
            reply: bytes = task.result()
        except exceptions.OutOfMemoryError:  # Ray's own monitor
            return _death(token)._replace(fault=OUT_OF_MEMORY)
        except exceptions.WorkerCrashedError:
            return _death(token)
        except (exceptions.ObjectStoreFullError, exceptions.OutOfDiskError) as error:
            raise MachineError("a node of the cluster ran out of memory or disk") from error
        except (
            exceptions.NodeDiedError,
            exceptions.LocalRayletDiedError,
            exceptions.ObjectLostError,
        ):
            return Death(None, timeout=False, fault=NODE_LOST)
        except exceptions.RayTaskError as error:
            if isinstance(error.cause, MachineError):
                raise error.cause from None
            if "ModuleNotFoundError" not in str(error):
                raise
            reason = str(error).strip().splitlines()[-1]
            raise InputError(f"raysel must be installed on every node. {reason}") from None
        return reply

    def _stop(self, task: Future[Any]) -> None:
        reference, _ = self._tasks.pop(task)
        if ray.is_initialized():
            ray.cancel(reference, force=True)


def _new_store() -> Any:
    return _DatasetStore.options(name=f"raysel-datasets-{uuid.uuid4().hex}").remote()


def _cores_by_node() -> dict[str, int]:
    """Of the live nodes that have any."""
    cores = {node["NodeID"]: int(node["Resources"].get("CPU", 0)) for node in _live_nodes()}
    return {node: count for node, count in cores.items() if count}


def _live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def _death(token: str) -> Death:
    """Ray does not say where a task died, so every node is asked."""
    for remains in _ask_nodes(_take_remains, token):
        if remains:
            fault = OUT_OF_MEMORY if remains.out_of_memory else None
            return Death.from_progress(remains.progress, fault)
    return Death(None, timeout=False, fault=NODE_LOST)


def _ask_nodes(question: Any, argument: Any) -> Iterator[Any]:
    """The answers of the nodes that run tasks, as they arrive."""
    asked = [
        question.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False)
        ).remote(argument)
        for node in _cores_by_node()
    ]
    while asked:
        answered, asked = ray.wait(asked, timeout=ANSWER_SECONDS)
        if not answered:
            return
        with suppress(exceptions.RayError):
            yield ray.get(answered[0])
