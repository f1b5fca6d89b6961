from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.typing import NDArray

from raysel.arrays import Floats, Ints
from raysel.kernels.information import conditional_entropy
from raysel.selectors.method import Method, Selection, parameters, ranked
from raysel.selectors.ranks import ranked_blocks
from raysel.selectors.sample import Sample, once


@parameters
class MutualInformation(Method):
    """Mutual information with the classes, in nats, on bins with about equal numbers of rows."""

    n_bins: Annotated[int, Interval(ge=2, le=100)] = 5

    multiclass = True

    def select(self, sample: Sample) -> Selection:
        return ranked(self.information(sample, np.zeros_like(sample.y)))

    def information(self, sample: Sample, given: Ints) -> Floats:
        """What each column and `given` together tell of the class."""
        counts, left = np.arange(len(given) + 1), np.empty(sample.Z.shape[1])
        x_log_x = counts * np.log(counts.clip(1))
        conditional_entropy(
            binned(sample, self.n_bins), self.n_bins, given, sample.y, x_log_x, left
        )
        return np.asarray((x_log_x[-1] - x_log_x[np.bincount(sample.y)].sum()) / len(given) - left)


@once
def binned(sample: Sample, bins: int) -> NDArray[np.uint8]:
    """A row of bin numbers for each column. Equal values share a bin."""
    n = len(sample.y)
    half_ranks = np.arange(2 * n - 1)
    # Mirrored about the middle, so that a column's sign changes nothing.
    lower = (np.minimum(half_ranks, half_ranks[::-1]) + 1) * bins // (2 * n)
    table = np.where(half_ranks < n, lower, bins - 1 - lower).astype(np.float64)
    return np.concatenate([block.astype(np.uint8) for _, block in ranked_blocks(sample.Z, table)])
