"""What runs on a Ray cluster's nodes."""

import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ray

from raysel.backends.batch import Request, run_batch
from raysel.backends.faults import raise_if_machine_fault
from raysel.backends.machine import out_of_memory_kills
from raysel.backends.pickling import from_parts
from raysel.backends.ray_internals import session_folder
from raysel.backends.threads import one_thread


class DatasetStore:
    """Pins shared data in the object store. The driver owns the data, so it outlives this actor."""

    def __init__(self) -> None:
        self._held: list[Any] = []

    def hold(self, references: list[Any]) -> None:
        self._held = ray.get(references)

    def held_bytes(self) -> int:
        return sum(part.nbytes for part in self._held)


class Remains(NamedTuple):
    """What a node knows of a task whose worker died."""

    progress: bytes
    out_of_memory: bool  # Linux has ended a process here since the task began


def run(request: Request, token: str, *parts: Any) -> bytes:
    sys.path.extend([folder for folder in request.import_path if folder not in sys.path])
    path = _progress_path(token)
    try:
        with path.open("xb", buffering=0) as progress:
            progress.write(b"%d\n" % out_of_memory_kills())
            return run_batch(request, partial(from_parts, parts), progress.fileno(), one_thread)
    except OSError as error:
        raise_if_machine_fault(error)
        raise
    finally:
        path.unlink(missing_ok=True)


def take_remains(token: str) -> Remains | None:
    """None if the task did not run on this node."""
    path = _progress_path(token)
    try:
        kills_before, _, progress = path.read_bytes().partition(b"\n")
    except FileNotFoundError:
        return None
    path.unlink()
    return Remains(progress, out_of_memory_kills() > int(kills_before or 0))


def running(tokens: list[str]) -> list[str]:
    """Those of the tasks that run on this node."""
    return [token for token in tokens if _progress_path(token).exists()]


def _progress_path(token: str) -> Path:
    # In Ray's folder, since a task that is cancelled or loses its node leaves the file behind.
    return Path(session_folder(), f"raysel-{token}")
