"""The share of pairs that scores put in the right order: the AUC, and the C indices."""

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.kernels.concordance import count_wins


class Pairs:
    """Each event, paired with every row of its site that outlasted it.

    A row censored at the time of an event outlasted it. `weights` are of each event's pairs.
    """

    def __init__(self, time: Floats, event: Flags, sites: Ints, weights: Floats | None = None):
        self.order = np.lexsort((~event, time, sites))
        time, event, sites = time[self.order], event[self.order], sites[self.order]
        new_site = np.append(True, sites[1:] != sites[:-1])
        self.site_bounds = np.append(np.flatnonzero(new_site), len(time))
        new_tie = new_site | np.append(True, (time[1:] != time[:-1]) | (event[1:] != event[:-1]))
        self.first_later = np.append(np.flatnonzero(new_tie)[1:], len(time))[new_tie.cumsum() - 1]
        self.weights = np.where(event, 1.0 if weights is None else weights[self.order], 0.0)
        # With equal scores every pair is half won.
        [self.as_earlier], [self.as_later] = 2 * self._wins(np.zeros((1, len(time))))
        self.count = float(self.as_earlier.sum())

    @classmethod
    def of_classes(cls, positive: Flags, sites: Ints) -> Pairs:
        return cls(np.where(positive, 0.0, 1.0), positive, sites)

    def concordance(self, scores: Floats) -> tuple[Floats, Floats]:
        """For each row of `scores`: the concordance, and how much each patient's row adds to it.

        Those influences sum to 0, and their squares to DeLong's variance. With no pair, the
        concordance is NaN.
        """
        influences = np.zeros(scores.shape)
        if not self.count:
            return np.full(len(scores), np.nan), influences
        as_earlier, as_later = self._wins(scores.take(self.order, axis=1))
        values = as_earlier.sum(axis=1) / self.count
        expected = values[:, None] * (self.as_earlier + self.as_later)
        influences[:, self.order] = (as_earlier + as_later - expected) / self.count
        return values, influences

    def chance_error(self, groups: Ints) -> float:
        """The standard error of the concordance of random scores. For classes, Mann-Whitney's."""
        leads = np.bincount(groups[self.order], self.as_earlier - self.as_later)
        patients = len(np.unique(groups))
        return float(np.sqrt(leads @ leads * (1 + 1 / patients) / 12) / (self.count or np.nan))

    def _wins(self, scores: Floats) -> Floats:
        wins = np.empty((2, *scores.shape))
        rising = np.argsort(scores, axis=1)
        count_wins(scores, rising, self.site_bounds, self.first_later, self.weights, *wins)
        return wins
