from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.typing import NDArray

from raysel.arrays import Floats, Ints
from raysel.kernels.information import conditional_entropy
from raysel.models.training import TrainingSet, once
from raysel.preprocessing.ranks import ranked_blocks
from raysel.selectors.method import CLASSES, Method, Selection, parameters, ranked


@parameters
class MutualInformationMethod(Method):
    title = "mutual information"
    summary = "information about the outcome, on binned values"
    citation = (
        "Lewis DD (1992). Feature selection and feature extraction for text categorization. "
        "Proceedings of the Workshop on Speech and Natural Language, 212-217."
    )

    n_bins: Annotated[int, Interval(ge=2, le=100)] = 5

    outcomes = (*CLASSES, "continuous")
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        return ranked(self.information(training, np.zeros(len(training.y), dtype=np.int64)))

    def information(self, training: TrainingSet, given: Ints) -> Floats:
        """What each column and `given` together tell of the class."""
        counts, left = np.arange(len(given) + 1), np.empty(training.Z.shape[1])
        x_log_x = counts * np.log(counts.clip(1))
        y = classes_of(training, self.n_bins)
        conditional_entropy(binned(training, self.n_bins), self.n_bins, given, y, x_log_x, left)
        return np.asarray((x_log_x[-1] - x_log_x[np.bincount(y)].sum()) / len(given) - left)


@once
def classes_of(training: TrainingSet, bins: int) -> Ints:
    """The classes, or else bins of the outcome's residuals."""
    if training.has_classes:
        return training.outcome.labels
    return np.asarray(_bins(training.outcome.residuals, bins)[0], dtype=np.int64)


@once
def binned(training: TrainingSet, bins: int) -> NDArray[np.uint8]:
    """A row of bin numbers for each column. Equal values share a bin."""
    return _bins(training.Z, bins)


def _bins(Z: Floats, bins: int) -> NDArray[np.uint8]:
    n = len(Z)
    half_ranks = np.arange(2 * n - 1)
    # Mirrored about the middle, so that a column's sign changes nothing.
    lower = (np.minimum(half_ranks, half_ranks[::-1]) + 1) * bins // (2 * n)
    table = np.where(half_ranks < n, lower, bins - 1 - lower).astype(np.float64)
    return np.concatenate([block.astype(np.uint8) for _, block in ranked_blocks(Z, table)])
