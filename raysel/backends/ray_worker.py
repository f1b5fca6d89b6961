"""What runs on a Ray cluster's nodes."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import ray

from raysel.backends.frozen import thaw
from raysel.backends.pack import Pack, run_pack
from raysel.backends.threads import one_thread


class DatasetStore:
    """Pins shared data in the object store. The driver owns the data, so it outlives this actor."""

    def __init__(self) -> None:
        self._held: list[Any] = []

    def hold(self, references: list[Any]) -> None:
        self._held = ray.get(references)

    def held_bytes(self) -> int:
        return sum(part.nbytes for part in self._held)


def run(pack: Pack, token: str, *parts: Any) -> bytes:
    sys.path.extend([folder for folder in pack.import_path if folder not in sys.path])
    path = _trail(token)
    trail = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        return run_pack(pack, partial(thaw, parts), trail, one_thread)
    finally:
        os.close(trail)
        path.unlink()


def take_trail(token: str) -> bytes:
    """The trail of a task whose worker died, if that was on this node."""
    try:
        trail = _trail(token).read_bytes()
        _trail(token).unlink()
    except FileNotFoundError:
        return b""
    return trail


def _trail(token: str) -> Path:
    # In Ray's folder, since a task that is cancelled or loses its node leaves its trail behind.
    node: Any = ray._private.worker.global_worker.node
    return Path(node.get_session_dir_path(), f"raysel-{token}")
