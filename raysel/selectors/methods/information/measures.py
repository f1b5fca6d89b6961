"""Information measures between binned columns X, a chosen column S and the outcome Y, in nats."""

from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Interval
from numpy.typing import NDArray

from raysel.arrays import Floats, Ints
from raysel.kernels.information import joint_entropies
from raysel.models.training import TrainingSet, once
from raysel.preprocessing.ranks import ranked_blocks
from raysel.selectors.method import CLASSES, Method, parameters


class Entropies(NamedTuple):
    outcome: float  # H(Y)
    columns: Floats  # H(X)
    with_outcome: Floats  # H(X, Y)

    @property
    def relevance(self) -> Floats:
        """I(X; Y)."""
        return self.columns + self.outcome - self.with_outcome

    @property
    def symmetrical_uncertainty(self) -> Floats:
        return 2 * self.relevance / np.maximum(self.columns + self.outcome, 1e-12)


class PairMeasures(NamedTuple):
    """Each column beside the chosen one."""

    alone: Entropies
    chosen: int
    joint: Entropies  # with the pair (X, S) in the place of X

    @property
    def redundancy(self) -> Floats:
        """I(X; S)."""
        return np.asarray(self.alone.columns + self.alone.columns[self.chosen] - self.joint.columns)

    @property
    def conditional_relevance(self) -> Floats:
        """I(X; Y | S)."""
        return np.asarray(self.joint.relevance - self.alone.relevance[self.chosen])

    @property
    def overlap(self) -> Floats:
        """I(X; S) - I(X; S | Y): what X tells of Y that S tells too. Below 0, they interact."""
        return self.alone.relevance - self.conditional_relevance

    @property
    def symmetrical_uncertainty(self) -> Floats:
        both = self.alone.columns + self.alone.columns[self.chosen]
        return np.asarray(2 * self.redundancy / np.maximum(both, 1e-12))


@once
def entropies(training: TrainingSet, bins: int) -> Entropies:
    return _counted(training, bins, np.zeros(len(training.y), dtype=np.int64))


@once
def pairs_with(training: TrainingSet, bins: int, chosen: int) -> PairMeasures:
    given = _binned(training, bins)[chosen].astype(np.int64)
    return PairMeasures(entropies(training, bins), chosen, _counted(training, bins, given))


def _counted(training: TrainingSet, bins: int, given: Ints) -> Entropies:
    n, d = training.Z.shape
    counts, y, found = np.arange(n + 1), _classes(training, bins), np.empty((2, d))
    x_log_x = counts * np.log(np.maximum(counts, 1))
    joint_entropies(_binned(training, bins), bins, given, y, x_log_x, found)
    return Entropies((x_log_x[n] - x_log_x[np.bincount(y)].sum()) / n, *found)


@once
def _classes(training: TrainingSet, bins: int) -> Ints:
    """The classes, or else bins of the outcome's residuals."""
    if training.has_classes:
        return training.outcome.labels
    return np.asarray(_bins(training.outcome.residuals, bins)[0], dtype=np.int64)


@once
def _binned(training: TrainingSet, bins: int) -> NDArray[np.uint8]:
    """A row of bin numbers for each column. Equal values share a bin."""
    return _bins(training.Z, bins)


def _bins(Z: Floats, bins: int) -> NDArray[np.uint8]:
    n = len(Z)
    half_ranks = np.arange(2 * n - 1)
    # Mirrored about the middle, so that a column's sign changes nothing.
    lower = (np.minimum(half_ranks, half_ranks[::-1]) + 1) * bins // (2 * n)
    table = np.where(half_ranks < n, lower, bins - 1 - lower).astype(np.float64)
    return np.concatenate([block.astype(np.uint8) for _, block in ranked_blocks(Z, table)])


@parameters
class BinnedMethod(Method):
    n_bins: Annotated[int, Interval(ge=2, le=100)] = 5

    outcomes = (*CLASSES, "continuous")
