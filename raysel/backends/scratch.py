"""Files that local workers can open, and that do not outlast the driver."""

import mmap
import os
import sys
import tempfile
import uuid
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

ALIGNMENT = 64


class Scratch:
    """Memory without a name on Linux; elsewhere a private temporary file."""

    def __init__(self) -> None:
        if _others_can_open_our_descriptors():
            self.file = os.fdopen(os.memfd_create("raysel"), "w+b")
            self.path = f"{os.path.realpath('/proc/self')}/fd/{self.file.fileno()}"
        else:
            self.file = tempfile.NamedTemporaryFile(prefix=_prefix(os.getpid()))  # type: ignore[assignment]  # noqa: SIM115
            self.path = self.file.name
        self.close = weakref.finalize(self, self.file.close)


class Mapped(NamedTuple):
    """Where a frozen value's parts lie."""

    path: str
    spans: tuple[tuple[int, int], ...]
    token: str  # paths are used again

    def parts(self) -> list[memoryview]:
        with open(open_scratch(self.path, os.O_RDONLY), "rb") as file:
            memory = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        return [memory[start:stop] for start, stop in self.spans]


class SharedScratch(Scratch):
    def __init__(self, parts: list[Any]) -> None:
        super().__init__()
        spans = []
        for part in parts:
            self.file.write(bytes(-self.file.tell() % ALIGNMENT))
            start = self.file.tell()
            spans.append((start, start + self.file.write(part)))
        self.file.flush()
        self.mapped = Mapped(self.path, tuple(spans), uuid.uuid4().hex)


def open_scratch(path: str, flags: int) -> int:
    # Windows opens a self-deleting file only for those who ask for the same.
    return os.open(path, flags | getattr(os, "O_TEMPORARY", 0) | getattr(os, "O_BINARY", 0))


def remove_left_by(driver: int, one_of_its_files: str) -> None:
    """For workers whose driver was killed before it could remove its files."""
    # Not tempfile.gettempdir(): it writes a trial file, which stays if we are killed meanwhile.
    for path in Path(one_of_its_files).parent.glob(f"{_prefix(driver)}*"):
        with suppress(OSError):
            path.unlink()


def _prefix(driver: int) -> str:
    return f"raysel-scratch-{driver}-"


def _others_can_open_our_descriptors() -> bool:
    return (
        sys.platform == "linux"
        and hasattr(os, "memfd_create")
        and os.path.isdir("/proc/self/fd")
        and os.stat("/proc/self/fd").st_uid == os.geteuid()
    )
