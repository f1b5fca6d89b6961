"""How much memory a study needs."""

from raysel.selectors.method import MOST_PAIRED_ROWS
from raysel.study.planning.capacity import MemoryNeed
from raysel.study.planning.plan import Plan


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
