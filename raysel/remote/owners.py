"""A job's driver ends with its cluster. Ray would let it hold its run folder for minutes."""

import time
from collections.abc import Callable
from threading import Thread

import psutil

from raysel.backends import ray_internals

POLL_SECONDS = 0.5


def when_cluster_ends(action: Callable[[], object]) -> None:
    """Call `action` from a thread, since the main one may be stuck in a call to Ray by then."""
    owners = ray_internals.job_owners() if ray_internals.in_job() else []

    def watch() -> None:
        while all(map(_is_alive, owners)):
            time.sleep(POLL_SECONDS)
        action()

    if owners:
        Thread(target=watch, name="raysel owners", daemon=True).start()


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
