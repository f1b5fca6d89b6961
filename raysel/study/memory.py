"""How much memory a study needs, and whether this machine has it."""

from typing import NamedTuple

from raysel.backends.machine import usable_cores, usable_memory
from raysel.errors import InputError
from raysel.study.plan import Plan

GIB = 2**30


class MemoryNeed(NamedTuple):
    """In bytes. A cluster's nodes are judged by these same figures."""

    driver: float  # the table and the records
    worker: float  # each


def memory_needed(plan: Plan) -> MemoryNeed:
    problem, settings = plan.problem, plan.settings
    n, d = problem.X.shape
    train = n if settings.resampling == "bootstrap" else n * settings.train_size
    # A worker holds a few copies of its training rows, and a few matrices of distances.
    each = 8 * (4 * train * d + 8 * train**2)
    records = settings.trials * len(problem.candidates) * (600 + 40 * n * (1 - settings.train_size))
    return MemoryNeed(2 * problem.X.nbytes + records, each)


def check_memory(plan: Plan) -> None:
    """Refuse a study that is to run on this machine alone, and does not fit."""
    settings, need = plan.settings, memory_needed(plan)
    workers = 1 if settings.backend == "serial" else settings.workers or usable_cores()
    needed = need.driver + workers * need.worker
    if needed > (free := usable_memory()):
        raise InputError(
            f"This study needs about {needed / GIB:.1f} GB of memory ({need.worker / GIB:.1f} GB "
            f"for each of {workers} workers), and {free / GIB:.1f} GB is free. Use fewer "
            "--workers, --trials, rows or columns, or a larger machine."
        )
