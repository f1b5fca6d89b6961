"""Tracking beside the study, in a process of its own: it overlaps the work and cannot break it."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from raysel.backends.threads import ONE_THREAD
from raysel.tracking.location import QUIET, runs_link, tracking_uri, without_password

# Collecting garbage would take a fifth of the time that MLflow needs to import.
BOOT = "import gc; gc.set_threshold(10**6); from raysel.tracking.logbook import serve; serve()"


class Tracker:
    """Calls return at once and run in order. When one fails, `warn` is told and the rest lapse."""

    def __init__(self, uri: str | None, experiment: str, warn: Callable[[str], None]) -> None:
        self.uri, self.experiment, self.warn = tracking_uri(uri), experiment, warn
        self.failure: str | None = None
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
        )
        self._queue = ThreadPoolExecutor(1)
        self._opened: Future[Any] | None = None

    def open(self) -> Future[Any]:
        """Open the store, which creates it. The future holds the experiment's id, or None."""
        self._opened = self._opened or self._call("open", self.uri, self.experiment)
        return self._opened

    def begin(self, entry: dict[str, Any], parent: str | None, children: list[Any]) -> None:
        self._call("begin", entry, parent, children)

    def finish(self, key: str, folder: Path, names: list[str]) -> None:
        self._call("finish", key, str(folder.absolute()), names)

    def wait(self) -> str | None:
        """Wait for every call. Returns where to look, or None if tracking failed."""
        experiment_id = self.open().result()
        self._queue.shutdown()
        if self.failure:
            return None
        if self.uri.startswith("http"):
            return runs_link(self.uri, experiment_id)
        elsewhere = self.uri != tracking_uri(None)
        return "raysel ui" + f" --tracking-uri {without_password(self.uri)}" * elsewhere

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.failure = self.failure or "closed"
        self._process.kill()
        self._queue.shutdown(cancel_futures=True)
        with suppress(OSError), self._process:
            pass  # leaving the block closes its pipes and reaps it

    def _call(self, name: str, *arguments: Any) -> Future[Any]:
        return self._queue.submit(self._exchange, json.dumps([name, arguments]))

    def _exchange(self, line: str) -> Any:
        if self.failure or not self._process.stdin or not self._process.stdout:
            return None
        try:
            print(line, file=self._process.stdin, flush=True)
            answer = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            answer = {"error": "the MLflow client stopped"}
        if "error" in answer and not self.failure:
            cause = " ".join(answer["error"].split())
            if "Max retries exceeded" in cause:
                cause = "the server does not answer"
            self.failure = without_password(
                f"Cannot use MLflow at {self.uri}: {cause[:300].rstrip('.')}."
            )
            self.warn(self.failure)
        return answer.get("value")
