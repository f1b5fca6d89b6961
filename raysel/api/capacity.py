"""Whether a cluster's machines have the memory for a study."""

from collections.abc import Sequence

from raysel.backends.machine import Node
from raysel.errors import InputError
from raysel.study.planning.memory import memory_needed
from raysel.study.planning.plan import Plan

GIB = 2**30


def check_cluster_memory(plan: Plan, nodes: Sequence[Node]) -> None:
    need = memory_needed(plan)
    for node in nodes:
        workers = min(node.cores, plan.settings.workers or node.cores)
        needed = workers * need.worker + (need.driver if node.has_driver else 0)
        if needed > node.memory:
            raise InputError(
                f"This study needs about {needed / GIB:.1f} GB of memory on the cluster's node "
                f"{node.name} ({need.worker / GIB:.1f} GB for each of {workers} workers), which "
                f"has {node.memory / GIB:.1f} GB. Use fewer --workers, --trials, rows or columns, "
                "or larger nodes."
            )
