"""The table's ranks on all rows. They describe a result, and no method or model sees them."""

from functools import cached_property

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.significance import holm, rank_sum_p
from raysel.metrics.stability import NEAR_COPY
from raysel.preprocessing.ranks import standardised_ranks
from raysel.preprocessing.scaling import filled
from raysel.study.planning.plan import Plan

SAMPLED_COLUMNS = 200


class Ranks:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.dataset = plan, plan.dataset
        self.values = standardised_ranks(filled(plan.dataset.X))

    @cached_property
    def distinct(self) -> float:
        """The number of features if near-copies count as one, from a sample if there are many."""
        n, d = self.dataset.X.shape
        sample = self.values[:, np.random.default_rng(0).permutation(d)[:SAMPLED_COLUMNS]]
        copies = np.count_nonzero(np.abs(sample.T @ self.values) >= NEAR_COPY * n, axis=1)
        return float(d * np.mean(1 / copies.clip(1)))

    @cached_property
    def adjusted_p(self) -> Floats:
        """Each feature's p-value, corrected for all the features offered."""
        return holm(
            rank_sum_p(
                self.values, self.plan.problem.splitter.outcome.residuals, self.dataset.groups
            )
        )

    def near_copies(self, column: int) -> Ints:
        """Closest first, without the column itself."""
        strength = np.abs(self.values[:, column] @ self.values) / len(self.values)
        copies = np.flatnonzero(strength >= NEAR_COPY)
        copies = copies[np.argsort(-strength[copies].round(5), kind="stable")]
        return np.asarray(copies[copies != column])
