"""Files that local workers can open, and that do not outlast the driver."""

import ctypes
import mmap
import os
import sys
import tempfile
import uuid
import weakref
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, NamedTuple

ALIGNMENT = 64
PREFIX = "raysel-scratch-"
MFD_CLOEXEC = 1
_closed: set[Path] = set()  # still to be removed


class Scratch:
    """Memory without a name on Linux; elsewhere a private temporary file.

    That is a plain file, which only the driver removes. Windows' self-deleting kind can no longer
    be opened once any process has closed it.
    """

    def __init__(self) -> None:
        if _others_can_open_our_descriptors():
            self.file = os.fdopen(_memory_file(), "w+b")
            self.path = f"{os.path.realpath('/proc/self')}/fd/{self.file.fileno()}"
            release = self.file.close
        else:
            _remove_files_of_dead_drivers(tempfile.gettempdir())
            descriptor, self.path = tempfile.mkstemp(prefix=f"{PREFIX}{os.getpid()}-")
            self.file = os.fdopen(descriptor, "w+b")
            release = partial(_discard, self.file, self.path, os.getpid())
        self.close = weakref.finalize(self, release)


class Mapped(NamedTuple):
    """Where a pickled value's parts lie."""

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
    return os.open(path, flags | getattr(os, "O_BINARY", 0))


def remove_closed_files() -> None:
    """Windows refuses while a worker has the file open, so those are tried again later."""
    for path in list(_closed):
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
            _closed.discard(path)


def remove_left_by(driver: int, one_of_its_files: str) -> None:
    """For workers whose driver was killed before it could remove its files."""
    # Not tempfile.gettempdir(): it writes a trial file, which stays if we are killed meanwhile.
    for path in Path(one_of_its_files).parent.glob(f"{PREFIX}{driver}-*"):
        with suppress(OSError):
            path.unlink()


def _memory_file() -> int:
    """Through the C library, since portable builds of Python lack os.memfd_create."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"raysel", MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _discard(file: IO[bytes], path: str, driver: int) -> None:
    with suppress(OSError):  # a full disk cannot take what is still buffered
        file.close()
    if os.getpid() == driver:  # not in a forked child
        _closed.add(Path(path))
        remove_closed_files()


@cache
def _remove_files_of_dead_drivers(folder: str) -> None:
    """What a driver's workers could not remove, or were killed before removing."""
    import psutil

    for path in Path(folder).glob(f"{PREFIX}*"):
        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(path.name.removeprefix(PREFIX).partition("-")[0])):
                path.unlink()


def _others_can_open_our_descriptors() -> bool:
    return (
        sys.platform == "linux"
        and hasattr(ctypes.CDLL(None), "memfd_create")
        and os.path.isdir("/proc/self/fd")
        and os.stat("/proc/self/fd").st_uid == os.geteuid()
    )
