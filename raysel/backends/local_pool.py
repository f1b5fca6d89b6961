"""Worker processes, each tended by a thread that feeds it and replaces it when it dies."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from raysel.backends.batch import Death, import_path
from raysel.backends.local_worker import READY
from raysel.backends.machine import address_space_limit
from raysel.backends.scratch import Scratch
from raysel.backends.threads import ONE_THREAD

# A worker is ended by a signal, so Python frees its libraries' locks, and would say so each time.
QUIET_END = "ignore::UserWarning:multiprocessing.resource_tracker"
# Not multiprocessing's spawn, which would run the user's script again in every worker.
BOOT = (
    "import gc, sys; gc.set_threshold(50_000); sys.path[:] = sys.argv[4:];"
    "from raysel.backends.local_worker import main;"
    "main(int(sys.argv[1]), sys.argv[2], sys.argv[3].split())"
)
EXIT_SECONDS = 10  # for a worker that has closed its pipes
Task = Future[bytes | Death]
Process = subprocess.Popen[bytes]


class Pool:
    def __init__(self, size: int, preload: Sequence[str]) -> None:
        self.size, self.started, self.driver = size, time.time(), os.getpid()
        self._preload = " ".join(preload)
        self._waiting: SimpleQueue[tuple[Task, Any] | None] = SimpleQueue()
        self._running: dict[Task, Process] = {}
        self._processes: set[Process] = set()
        self._lock = threading.RLock()
        self._closed = False
        for _ in range(size):
            threading.Thread(target=self._tend, name="raysel worker", daemon=True).start()

    def submit(self, request: Any) -> Task:
        task = Task()
        self._waiting.put((task, request))
        return task

    def stop(self, task: Task) -> None:
        with self._lock:
            if not task.cancel() and (process := self._running.pop(task, None)):
                process.kill()

    def close(self) -> None:
        if os.getpid() != self.driver:  # a forked child must leave its parent's workers alone
            return
        with self._lock:
            self._closed = True
            for process in self._processes:
                process.kill()
            for _ in range(self.size):
                self._waiting.put(None)
            ending = list(self._processes)
        for process in ending:  # Windows cannot remove a file that one of them has open
            process.wait()

    def _tend(self) -> None:
        # Linux ends a worker with the thread that started it, so this thread starts its own.
        try:
            while not self._closed:
                progress = Scratch()
                process = self._spawn(progress)
                with suppress(BrokenPipeError), process:
                    try:
                        self._serve(process, progress)
                    finally:
                        process.kill()
                with self._lock:
                    self._processes.discard(process)
        except Exception as error:
            while item := self._waiting.get():
                if item[0].set_running_or_notify_cancel():
                    item[0].set_exception(error)

    def _spawn(self, progress: Scratch) -> Process:
        arguments = [str(self.driver), progress.path, self._preload, *import_path()]
        process = subprocess.Popen(
            [sys.executable, "-W", QUIET_END, "-c", BOOT, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=1 << 16,
            env=os.environ | ONE_THREAD,
            # Ctrl-C is for the driver alone.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        with self._lock:
            self._processes.add(process)
            if self._closed:
                process.kill()
        return process

    def _serve(self, process: Process, progress: Scratch) -> None:
        """Return when the process is of no more use."""
        assert process.stdout
        if not any(line.endswith(READY) for line in process.stdout):
            if process.wait() > 0:
                raise OSError(f"A worker could not start ({sys.executable}).")
            return
        while item := self._waiting.get():
            task, request = item
            with self._lock:
                if not task.set_running_or_notify_cancel():
                    continue
                self._running[task] = process
            reply = _exchange(process, request)
            with self._lock:
                stopped = self._running.pop(task, None) is None
            if reply is None:
                fault = _machine_fault(process)
                progress.file.seek(0)
                task.set_result(Death.from_progress(progress.file.read(), fault))
                return
            task.set_result(reply)
            if stopped:
                return


def _machine_fault(process: Process) -> str | None:
    """What ended a worker, if that was not the code that it ran."""
    try:
        status = process.wait(EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    if sys.platform != "win32" and status == -signal.SIGKILL:
        return "a worker was killed from outside, as when memory runs out"
    if address_space_limit() is not None:  # native code ends its process when it gets no memory
        return "a worker died under a limit on address space (ulimit -v)"
    return None


def _exchange(process: Process, request: Any) -> bytes | None:
    assert process.stdin and process.stdout
    with suppress(OSError):
        process.stdin.write(pickle.dumps(request))
        process.stdin.flush()
        size = int.from_bytes(process.stdout.read(8))
        reply = process.stdout.read(size)
        if size and len(reply) == size:
            return reply
    return None
