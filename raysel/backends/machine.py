"""What decides how many workers to start here, and whether running ones can be used again."""

import math
import os
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    """The cores that Slurm, a container's quota or the machine allows. joblib is slow to import."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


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
