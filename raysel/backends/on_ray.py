"""Packs as Ray tasks, and shared data in Ray's object store."""

import hashlib
import time
import uuid
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from raysel.backends import ray_session  # isort: skip - sets what Ray reads on import

import ray
from ray import exceptions
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysel.backends import ray_worker
from raysel.backends.frozen import freeze
from raysel.backends.pack import Death, Pack
from raysel.backends.pooled import PooledBackend
from raysel.errors import InputError

RECOUNT_SECONDS = 2  # clusters grow and shrink
TRAIL_SECONDS = 30  # the longest wait for a node to tell how its worker died

# Ray would retry a whole pack blindly; the packer knows which unit to blame.
_run: Any = ray.remote(num_cpus=1, max_retries=0)(ray_worker.run)
_take_trail: Any = ray.remote(num_cpus=0, max_retries=0)(ray_worker.take_trail)
_DatasetStore: Any = ray.remote(num_cpus=0, max_restarts=-1)(ray_worker.DatasetStore)


@dataclass(eq=False)
class Stored:
    """One array, or one pickle, for as long as a handle needs it."""

    reference: Any


class RayBackend(PooledBackend):
    def __init__(self, workers: int | None, address: str | None) -> None:
        super().__init__()
        ray_session.connect(self, workers, address)
        self._wanted = workers
        self._count_workers()
        self.store = _DatasetStore.options(name=f"raysel-datasets-{uuid.uuid4().hex}").remote()
        self._stored: WeakValueDictionary[bytes, Stored] = WeakValueDictionary()
        self._tasks: WeakKeyDictionary[Future[Any], tuple[Any, str]] = WeakKeyDictionary()

    def share(self, value: Any) -> list[Stored]:
        shared = [self._store(part) for part in freeze(value)]
        self._hold()
        return shared

    def close(self) -> None:
        if self.store is not None and ray.is_initialized():
            super().close()
            ray.kill(self.store)
        self.store = None
        for stored in self._stored.values():
            stored.reference = None
        ray_session.release(self)

    def _store(self, part: memoryview) -> Stored:
        """By content, so that studies of one table hold it once."""
        key = hashlib.sha256(part).digest()
        stored = self._stored.get(key) or Stored(ray.put(np.frombuffer(part, np.uint8)))
        self._stored[key] = stored
        return stored

    def _hold(self) -> None:
        self.store.hold.remote([stored.reference for stored in self._stored.values()])

    def _count_workers(self) -> None:
        self._cores = max(1, int(ray.cluster_resources().get("CPU", 0)))
        self.workers = min(self._wanted or self._cores, self._cores)
        # Larger clusters get larger packs, since the driver spends a millisecond on each.
        self.pack_seconds = min(max(0.25, self.workers / 50), 2)
        self._counted = time.monotonic()

    def _most_in_flight(self) -> int:
        if self.store is None:
            raise RuntimeError("The back end was closed.")
        if time.monotonic() - self._counted > RECOUNT_SECONDS:
            self._count_workers()
            self._hold()  # in case the actor was restarted
        # Tasks that wait would run at once on the cores that the user asked to leave free.
        return self.workers if self.workers < self._cores else super()._most_in_flight()

    def _start(self, pack: Pack, shared: list[Stored]) -> Future[Any]:
        token = uuid.uuid4().hex
        reference = _run.remote(pack, token, *(stored.reference for stored in shared))
        task: Future[Any] = reference.future()
        self._tasks[task] = reference, token
        return task

    def _reply(self, task: Future[Any]) -> bytes | Death:
        _, token = self._tasks.pop(task)
        try:
            reply: bytes = task.result()
        except (exceptions.WorkerCrashedError, exceptions.OutOfMemoryError):
            return Death.from_trail(_find_trail(token))
        except (
            exceptions.NodeDiedError,
            exceptions.LocalRayletDiedError,
            exceptions.ObjectLostError,
        ):
            return Death(None, timeout=False)
        except exceptions.RayTaskError as error:
            if "ModuleNotFoundError" not in str(error):
                raise
            reason = str(error).strip().splitlines()[-1]
            raise InputError(f"raysel must be installed on every node. {reason}") from None
        return reply

    def _stop(self, task: Future[Any]) -> None:
        reference, _ = self._tasks.pop(task)
        if ray.is_initialized():
            ray.cancel(reference, force=True)


def _find_trail(token: str) -> bytes:
    """Ray does not say where a task died, so every node is asked."""
    asked = [
        _take_trail.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote(token)
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"] and node["Resources"].get("CPU")
    ]
    while asked:
        answered, asked = ray.wait(asked, timeout=TRAIL_SECONDS)
        if not answered:
            break
        with suppress(exceptions.RayError):
            if trail := ray.get(answered[0]):
                return bytes(trail)
    return b""
