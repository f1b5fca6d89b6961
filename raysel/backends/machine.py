"""The cores and memory that this process may use, and whether workers can be used again."""

import math
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

OWN_CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For cgroup v2 and v1: the limit, what is in use, and the file cache that the kernel can drop.
MEMORY_FILES = (
    ("memory.max", "memory.current", ("inactive_file", "active_file")),
    (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_inactive_file", "total_active_file"),
    ),
)


class Node(NamedTuple):
    """One machine of a cluster."""

    name: str
    cores: int
    memory: int  # bytes for its processes
    has_driver: bool


def usable_cores() -> int:
    """The cores that Slurm, a container's quota or the machine allows. joblib is slow to import."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for group in _cgroups("cpu"):
        with suppress(OSError, ValueError):  # no quota here
            quota, period = (group / "cpu.max").read_text().split()
            cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def usable_memory() -> int:
    """The bytes that are free, within a container's, Slurm's or `ulimit -v`'s limit."""
    import psutil

    rooms = [psutil.virtual_memory().available, *_room_in_cgroups()]
    if (limit := address_space_limit()) is not None:
        rooms.append(limit - psutil.Process().memory_info().vms)
    return max(0, int(min(rooms)))


def address_space_limit() -> int | None:
    if sys.platform != "linux":  # no other system enforces it
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def out_of_memory_kills() -> int:
    """How many processes Linux has ended for lack of memory since it started."""
    with suppress(OSError):
        counts = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
        return int(counts.get("oom_kill", 0))
    return 0


def _room_in_cgroups() -> Iterator[int]:
    for group in _cgroups("memory"):
        for limit_file, usage_file, caches in MEMORY_FILES:
            with suppress(OSError, ValueError):  # the other version, or no limit here
                limit = int((group / limit_file).read_text())
                usage = int((group / usage_file).read_text())
                lines = (group / "memory.stat").read_text().splitlines()
                stat = dict(line.split() for line in lines)
                yield limit - usage + sum(int(stat.get(cache, 0)) for cache in caches)


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's control group and those above it, each of which may set a limit."""
    with suppress(OSError):  # not Linux
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):  # v2 names none
                in_cgroup = Path(path.lstrip("/"))
                yield from (
                    CGROUP_ROOT / controllers / group for group in (in_cgroup, *in_cgroup.parents)
                )


def code_edited_since(moment: float) -> bool:
    """Whether workers started then may hold an old version of one of the user's modules."""
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    for module in list(sys.modules.values()):
        with suppress(AttributeError, OSError, TypeError):
            # Plain attribute access would make a lazy module load.
            file = object.__getattribute__(module, "__file__")
            if not file.startswith(installed) and os.stat(file).st_mtime > moment:
                return True
    return False
