from heapq import heappop, heappush

import numpy as np

from raysel.arrays import Floats
from raysel.models.training import TrainingSet, once
from raysel.selectors.method import Selection
from raysel.selectors.methods.greedy import led_by
from raysel.selectors.methods.information.measures import BinnedMethod, entropies, pairs_with

PATIENCE = 5  # expansions in a row that find nothing better, after which the search ends
BRANCHES = 20  # the best additions to a subset, which wait their turn


class CFSMethod(BinnedMethod):
    title = "correlation-based feature selection (CFS)"
    summary = "the subset most related to the outcome, and least within itself"
    citation = (
        "Hall MA (1999). Correlation-based Feature Selection for Machine Learning. PhD thesis, "
        "University of Waikato."
    )

    sizes_itself = True

    def select(self, training: TrainingSet) -> Selection:
        relevance = entropies(training, self.n_bins).symmetrical_uncertainty
        # Best first, by negated merit. Of equal merits the smaller subset, then the earlier.
        waiting: list[tuple[float, int, tuple[int, ...]]] = [(1.0, 0, ())]
        best, stale, seen = waiting[0], 0, set[frozenset[int]]()
        while waiting and stale < PATIENCE:
            subset = heappop(waiting)[2]
            stale += 1
            merits = self._merits_of_additions(training, relevance, subset).round(10)
            for column in np.argsort(-merits, kind="stable")[:BRANCHES].tolist():
                larger = (*subset, column)
                if column not in subset and frozenset(larger) not in seen:
                    seen.add(frozenset(larger))
                    entry = (-merits[column], len(larger), larger)
                    if len(larger) < self.size:
                        heappush(waiting, entry)
                    if entry[0] < best[0]:
                        best, stale = entry, 0
        return led_by(best[2], relevance, len(best[2]))

    def _merits_of_additions(
        self, training: TrainingSet, relevance: Floats, subset: tuple[int, ...]
    ) -> Floats:
        members, shared = list(subset), np.zeros(len(relevance))
        for member in members:
            shared += _closeness(training, self.n_bins, member)
        # `shared` holds each member's 1 with itself, and each pair of members twice.
        spread = shared[members].sum() + 1 + 2 * shared
        merits: Floats = (relevance[members].sum() + relevance) / np.sqrt(spread)
        merits[members] = -1
        return merits


@once
def _closeness(training: TrainingSet, bins: int, column: int) -> Floats:
    return pairs_with(training, bins, column).symmetrical_uncertainty
