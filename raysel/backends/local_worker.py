"""A local worker process: requests come in on standard input, and replies leave on its output."""

import ctypes
import importlib
import logging
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO

from raysel.backends.batch import run_batch
from raysel.backends.pickling import from_parts
from raysel.backends.scratch import Mapped, open_scratch, remove_left_by

READY = b"raysel worker ready\n"
IDLE_SECONDS = 2  # after which the shared data is let go
PR_SET_PDEATHSIG = 1


def main(driver: int, progress_path: str, preload: list[str]) -> None:
    if progress_path.startswith("/proc/"):  # no file to clear away, so the kernel may simply end us
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what units print must not end up among the replies
    logging.getLogger("raysel").setLevel(logging.ERROR)  # the driver tells the user of compiling
    inbox: SimpleQueue[Any] = SimpleQueue()
    leave = partial(_leave, driver, progress_path)
    threading.Thread(target=_listen, args=(requests, inbox, leave), daemon=True).start()
    with suppress(OSError):  # the driver is gone
        progress = open_scratch(progress_path, os.O_WRONLY | os.O_APPEND)
        replies.write(READY)
        replies.flush()
        for module in preload:
            with suppress(Exception):  # the unit that needs the module will say what is wrong
                importlib.import_module(module)
        while True:
            reply = _answer(inbox, progress)
            replies.write(len(reply).to_bytes(8) + reply)
            replies.flush()
    leave()


def _answer(inbox: SimpleQueue[Any], progress: int) -> bytes:
    try:
        request, mapped, folder = inbox.get(timeout=IDLE_SECONDS)
    except Empty:
        _shared.cache_clear()
        request, mapped, folder = inbox.get()
    if sys.path != request.import_path:
        sys.path[:] = request.import_path
        importlib.invalidate_caches()
    with suppress(OSError):
        os.chdir(folder)
    reply = run_batch(request, partial(_shared, mapped), progress)
    os.ftruncate(progress, 0)
    sys.stdout.flush()
    return reply


@lru_cache(maxsize=1)
def _shared(mapped: Mapped) -> Any:
    return from_parts(mapped.parts())


def _listen(requests: BinaryIO, inbox: SimpleQueue[Any], leave: Callable[[], None]) -> None:
    """In a thread, to see the driver go even while a unit runs."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    leave()


def _leave(driver: int, progress_path: str) -> None:
    with suppress(OSError):  # the folder may have gone with the driver
        remove_left_by(driver, progress_path)
    os._exit(0)
