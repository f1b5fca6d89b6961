"""Greedy choice by an information criterion, in the one form of Brown et al. (2012)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from raysel.arrays import Floats
from raysel.models.training import TrainingSet
from raysel.selectors.method import PathMethod, Selection
from raysel.selectors.methods.greedy import forward
from raysel.selectors.methods.information.measures import (
    BinnedMethod,
    PairMeasures,
    entropies,
    pairs_with,
)


class Criterion(BinnedMethod, PathMethod):
    combine: ClassVar[np.ufunc] = np.add  # the terms of the columns chosen

    def term(self, pairs: PairMeasures) -> Floats:
        raise NotImplementedError

    def merits(self, relevance: Floats, total: Floats) -> Floats:
        return total

    def select_each(self, training: TrainingSet, sizes: Sequence[int]) -> list[Selection]:
        relevance = entropies(training, self.n_bins).relevance
        longest = forward(
            relevance,
            sizes[-1],
            merits=lambda total, _: self.merits(relevance, total),
            term=lambda column: self.term(pairs_with(training, self.n_bins, column)),
            combine=self.combine,
        )
        return [longest] * len(sizes)
