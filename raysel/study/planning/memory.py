"""How much memory a study needs, and whether this machine has it."""

from typing import NamedTuple

from raysel.backends.machine import usable_cores, usable_memory
from raysel.errors import InputError
from raysel.selectors.method import MOST_PAIRED_ROWS
from raysel.study.planning.plan import Plan

GIB = 2**30


class MemoryNeed(NamedTuple):
    """In bytes. A cluster's nodes are judged by these same figures."""

    driver: float  # the table and the records
    worker: float  # each


def memory_needed(plan: Plan) -> MemoryNeed:
    problem, trials = plan.problem, plan.trials
    n, d = problem.inputs.X.shape
    # A worker holds a few copies of the rows, and for some methods a few matrices of distances.
    stages = [stage for candidate in problem.candidates for stage in candidate.stages]
    paired = min(n, MOST_PAIRED_ROWS) if any(stage.method.pairwise for stage in stages) else 0
    each = 8 * (5 * n * d + 8 * paired**2)
    sizes = sum(len(candidate.choices) for candidate in problem.candidates)
    decisions = 8 * trials.mean_test * trials.splitter.outcome.width
    records = len(trials) * (sizes * (200 + decisions) + len(problem.candidates) * 4 * decisions)
    return MemoryNeed(2 * problem.inputs.X.nbytes + records, each)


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
