"""The splits of a study, and intervals over them."""

from collections.abc import Sequence

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.metrics.interval import Interval
from raysel.metrics.trials import Averaging
from raysel.outcomes.base import Outcome
from raysel.resampling.splits import Splitter

MOST_ERRORS, BISECTIONS = 16.0, 14


class Trials:
    """The splits of a study, and the outcomes of their test rows."""

    def __init__(self, splitter: Splitter, count: int) -> None:
        self.splitter = splitter
        self.test_rows: list[Ints] = []
        self.outcomes = []
        trained = 0
        for number in range(count):
            split = splitter.trial(number)
            self.test_rows.append(split.test)
            self.outcomes.append(splitter.outcome.held_out(split.train, split.test))
            trained += len(split.train)
        sizes = np.array([len(rows) for rows in self.test_rows], dtype=np.float64)
        self.mean_train, self.mean_test = trained / count, float(sizes.mean())
        self.tested = _outcome_and_patients(splitter)
        weights = 1.0 * self._can_score()
        if splitter.resampling == "site":  # sites differ much, and other test parts hardly at all
            weights[weights > 0] = [self.outcomes[at].weight for at in np.flatnonzero(weights)]
        test_ratio = self.mean_test / max(len(self.tested[1]) - self.mean_test, 1)
        self.averaging = Averaging(weights / (weights.sum() or 1), test_ratio)

    def __len__(self) -> int:
        return len(self.test_rows)

    def _can_score(self) -> Flags:
        blank = [np.zeros((len(outcome), outcome.width)) for outcome in self.outcomes]
        return np.asarray(np.isfinite(self.values(blank)))

    def values(self, decisions: Sequence[Floats], pooled: bool = False) -> Floats:
        """Each trial's metric for one method."""
        outcomes = [outcome.pooled() for outcome in self.outcomes] if pooled else self.outcomes
        pairs = zip(outcomes, decisions, strict=True)
        return np.array(
            [outcome.scores(d[None])[0][0] if len(outcome) > 1 else np.nan for outcome, d in pairs]
        )

    def interval(self, values: Floats, less: float = 0, pooled: bool = False) -> Interval:
        """The mean of the trials' `values`, `less` its optimism."""
        outcome, groups = self.tested
        outcome = outcome.pooled() if pooled else outcome
        mean, variance = float(self.averaging.mean(values)), self.averaging.variance(values)
        return outcome.interval(mean - less, variance, groups, self.averaging.quantile)

    def p_above_chance(self, values: Floats, less: float) -> float:
        """One-sided: the level at which `interval` would just reach chance."""
        outcome, groups = self.tested
        mean, variance = float(self.averaging.mean(values)), self.averaging.variance(values)
        low, high = 0.0, MOST_ERRORS
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            if outcome.interval(mean - less, variance, groups, middle).low > outcome.chance:
                low = middle
            else:
                high = middle
        return self.averaging.tail(low)

    def difference(self, differences: Floats, less: float = 0) -> Interval:
        """The same for paired differences."""
        mean = float(self.averaging.mean(differences)) - less
        margin = self.averaging.quantile * self.averaging.variance(differences) ** 0.5
        return Interval(mean, mean - margin, mean + margin)


def _outcome_and_patients(splitter: Splitter) -> tuple[Outcome, Ints]:
    """Of the rows that trials may test on."""
    if splitter.untested is None:
        return splitter.outcome, splitter.groups
    rows = splitter.testable(np.arange(len(splitter.groups)))
    return splitter.outcome.take(rows), splitter.groups[rows]
