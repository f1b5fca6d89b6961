"""Short studies of shuffled outcomes: an exact test, and optimism that the bootstrap misses."""

import math
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats
from raysel.study.orders import StudyStage, singly, values_of
from raysel.study.planning.problem import Unit
from raysel.study.trials.records import Records

PERMUTATION_TRIALS = 20  # for the real outcome too, so the test stays exact
FEWEST_TO_REFUTE = 19  # fewer permutations cannot reach 0.05, and say nothing either way
# With this few, a trial tests on two or three. Such a study is shuffled unasked: a few times to
# measure its optimism, and further only if it still seems to have a signal
# (Besag and Clifford 1991).
FEW_EVENTS = 10
FIRST_SHUFFLES, ALL_SHUFFLES = 9, 39


class Shuffles(NamedTuple):
    """The winner's mean in each short study. NaN is a failure."""

    real: float
    shuffled: Floats

    @property
    def p(self) -> float:
        as_good = np.count_nonzero(~(self.shuffled < self.real - 1e-12))  # failures count too
        return (1 + int(as_good)) / (1 + len(self.shuffled))

    @property
    def refutes(self) -> bool:
        return len(self.shuffled) >= FEWEST_TO_REFUTE and self.p > 0.05

    def optimism(self, mean: float, chance: float) -> float:
        """All that winners gain on shuffled outcomes; less as `mean` nears a perfect score."""
        finished = self.shuffled[~np.isnan(self.shuffled)]
        usual = float(finished.mean()) if len(finished) else chance
        return (usual - chance) * min((1 - mean) / max(1 - usual, 1e-9), 1)


def has_few_events(records: Records) -> bool:
    outcome, groups = records.trials.tested
    return outcome.cases(groups) <= FEW_EVENTS


def shuffled(records: Records, count: int, earlier: Shuffles | None = None) -> StudyStage[Shuffles]:
    """`count` shuffles in all, of which `earlier` holds the first."""
    methods = tuple(dict.fromkeys(scored.method for scored in records.contenders))
    trials = min(len(records.trials), PERMUTATION_TRIALS)
    values = [earlier.real, *earlier.shuffled] if earlier else []
    units = [Unit("permutation", n, trials, among=methods) for n in range(len(values), count + 1)]
    done = values_of((yield [singly("permutations", units, are_tries=False)]))
    values += [done.get(unit, math.nan) for unit in units]
    return Shuffles(values[0], np.array(values[1:]))
