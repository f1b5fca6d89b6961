"""A pool of processes on this machine, kept warm from one study to the next."""

import atexit
import os
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet, finalize

from raysel.backends.batch import Death, Request
from raysel.backends.local_pool import Pool, Task
from raysel.backends.machine import code_edited_since, usable_cores
from raysel.backends.pickling import pickled_parts
from raysel.backends.pooled import PooledBackend
from raysel.backends.scratch import SharedScratch, remove_closed_files

_warm: list[Pool] = []


class LocalBackend(PooledBackend):
    batch_seconds = 0.1

    def __init__(self, workers: int | None, preload: Sequence[str]) -> None:
        super().__init__()
        self.workers = workers or usable_cores()
        self._pool = _warm_pool(self.workers) or Pool(self.workers, preload)
        self._shared: WeakSet[SharedScratch] = WeakSet()
        self._end_pool = finalize(self, self._pool.close)  # if nobody closes the back end

    def share(self, value: Any) -> SharedScratch:
        shared = SharedScratch(pickled_parts(value))
        self._shared.add(shared)
        return shared

    def close(self) -> None:
        super().close()
        for shared in self._shared:
            shared.close()
        if self._end_pool.detach():
            _close_warm_pools()
            _warm.append(self._pool)

    def _start(self, request: Request, shared: SharedScratch) -> Task:
        if not self._end_pool.alive:
            raise RuntimeError("The back end was closed.")
        return self._pool.submit((request, shared.mapped, os.getcwd()))

    def _reply(self, task: Task) -> bytes | Death:
        return task.result()

    def _stop(self, task: Task) -> None:
        self._pool.stop(task)


def _warm_pool(size: int) -> Pool | None:
    while _warm:
        pool = _warm.pop()
        if (pool.size, pool.driver) == (size, os.getpid()) and not code_edited_since(pool.started):
            return pool
        pool.close()
    return None


@atexit.register
def _close_warm_pools() -> None:
    while _warm:
        _warm.pop().close()
    remove_closed_files()
