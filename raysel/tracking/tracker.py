"""Tracking beside the study, in a process of its own: it overlaps the work and cannot break it."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self

from raysel.backends.threads import ONE_THREAD
from raysel.study.planning.execution import Execution
from raysel.tracking.location import (
    QUIET,
    is_server,
    runs_link,
    tracking_location,
    without_password,
)

# Collecting garbage would take a fifth of the time that MLflow needs to import.
BOOT = "import gc; gc.set_threshold(10**6); from raysel.tracking.process import serve; serve()"
MODEL_WITHHELD = (
    "The model consists of training rows, so it was not sent to MLflow. "
    "To send it, run again with --track-training-rows."
)


class Tracker:
    """Calls return at once and run in order. When one fails, `warn` is told and the rest lapse."""

    def __init__(self, execution: Execution, warn: Callable[[str], None]) -> None:
        self.location = tracking_location(execution.tracking_uri)
        self.failure: str | None = None
        self.withheld_a_model = False
        self._execution, self._warn = execution, warn
        self._opened, self._experiment_id = False, ""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", BOOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ
            | QUIET
            | ONE_THREAD
            | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            text=True,
            # Ctrl-C is for the driver alone.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        # Not an executor: Ctrl-C can leave one of its locks held, and Python waits for its thread.
        self._calls: SimpleQueue[tuple[str, str] | None] = SimpleQueue()
        self._sender = Thread(target=self._send_calls, name="raysel tracking", daemon=True)
        self._sender.start()

    def open(self) -> None:
        """Open the store, which creates it."""
        if not self._opened:
            self._opened, wanted = True, self._execution
            self._call("open", self.location, wanted.experiment, wanted.track_training_rows)

    def begin(self, entry: dict[str, Any], parent: str | None, children: list[Any]) -> None:
        self._call("begin", entry, parent, children)

    def attach(self, entry: dict[str, Any]) -> None:
        """Make a run ready to get children. If the store lacks it, log it without its files."""
        self._call("attach", entry)

    def finish(self, key: str, folder: Path, names: list[str]) -> None:
        self._call("finish", key, str(folder.absolute()), names)

    def conclude(self, key: str, q_value: float, verdict: str) -> None:
        """What is known of a study only once its whole job has ended."""
        self._call("conclude", key, q_value, verdict)

    def wait(self) -> str | None:
        """Wait for every call. Returns where to look, or None if tracking failed."""
        self.open()
        self._calls.put(None)
        while self._sender.is_alive():
            self._sender.join(0.5)  # Windows delivers Ctrl-C only between waits
        if self.failure:
            return None
        if is_server(self.location):
            return runs_link(self.location, self._experiment_id)
        command = ["raysel", "ui"]
        if self.location != tracking_location(None):
            command += ["--tracking-uri", without_password(self.location)]
        if self._execution.experiment != Execution.model_fields["experiment"].default:
            command += [f"--experiment={self._execution.experiment}"]
        return subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.failure = self.failure or "closed"
        self._process.kill()
        self._calls.put(None)
        self._process.wait()

    def _call(self, name: str, *arguments: Any) -> None:
        self._calls.put((name, json.dumps([name, arguments])))

    def _send_calls(self) -> None:
        with suppress(OSError), self._process:  # leaving it closes the pipes, so the process ends
            while (call := self._calls.get()) and not self.failure:
                name, line = call
                value = self._exchange(line)
                if name == "open":
                    self._experiment_id = value
                elif name == "finish" and value:
                    self.withheld_a_model = True

    def _exchange(self, line: str) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            print(line, file=self._process.stdin, flush=True)
            answer = json.loads(self._process.stdout.readline())
        except OSError, ValueError:
            answer = {"error": "the MLflow client stopped"}
        if "error" in answer and not self.failure:
            cause = without_password(" ".join(answer["error"].split()))
            if "Max retries exceeded" in cause:
                cause = "the server does not answer"
            self.failure = (
                f"Cannot use MLflow at {without_password(self.location)}: "
                f"{cause[:600].rstrip('.')}."
            )
            self._warn(self.failure)
        return answer.get("value")
