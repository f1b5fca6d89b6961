"""Whether this machine, or a cluster's, has the memory for a study."""

from collections.abc import Sequence
from typing import NamedTuple

from raysel.backends.machine import Node, usable_cores, usable_memory
from raysel.errors import InputError
from raysel.study.planning.execution import Execution

GIB = 2**30


class MemoryNeed(NamedTuple):
    """In bytes. A cluster's nodes are judged by these same figures."""

    driver: float  # the table and the records
    worker: float  # each


def check_memory(need: MemoryNeed, settings: Execution) -> None:
    """Refuse a study that is to run on this machine alone, and does not fit."""
    workers = 1 if settings.backend == "serial" else settings.workers or usable_cores()
    needed = need.driver + workers * need.worker
    if needed > (free := usable_memory()):
        raise InputError(
            f"This study needs about {needed / GIB:.1f} GB of memory ({need.worker / GIB:.1f} GB "
            f"for each of {workers} workers), and {free / GIB:.1f} GB is free. Use fewer "
            "--workers, --trials, rows or columns, or a larger machine."
        )


def check_cluster_memory(need: MemoryNeed, settings: Execution, nodes: Sequence[Node]) -> None:
    for node in nodes:
        workers = min(node.cores, settings.workers or node.cores)
        needed = workers * need.worker + (need.driver if node.has_driver else 0)
        if needed > node.memory:
            raise InputError(
                f"This study needs about {needed / GIB:.1f} GB of memory on the cluster's node "
                f"{node.name} ({need.worker / GIB:.1f} GB for each of {workers} workers), which "
                f"has {node.memory / GIB:.1f} GB. Use fewer --workers, --trials, rows or columns, "
                "or larger nodes."
            )
