from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.columns import closeness
from raysel.selectors.lasso import path_scores
from raysel.selectors.method import Method, Selection, ranked
from raysel.selectors.ranks import normal_scores, ranked_blocks, standardise_rows
from raysel.selectors.sample import Sample, once

SCREENED = 512  # the columns, most correlated with the outcome, that go on
LATER_COPY = 0.5  # the weight that an exact copy of an earlier column loses
CORROBORATION = 0.05  # weights grow with this power of a column's number of near-copies
RIDGE, NET_SIZE = 4.0, 50
REDUNDANCY = 0.4  # the merit lost, times the squared correlation, for each column already chosen


class Net(NamedTuple):
    columns: Ints
    tamed: Floats
    merits: Floats


class StableSignature(Method):
    """A small signature that changes little from one sample of patients to the next.

    LASSO is unstable because noise decides between near-copies, and because a few extreme values
    and the columns already chosen sway each entry. Here values are tamed, the first near-copy in
    the table speaks for the later ones unless they are clearly better, and a wide, strongly shrunk
    elastic net weighs all columns at once. The largest coefficients are taken, less a charge for
    repeating those taken before.
    """

    nested = False

    def select(self, sample: Sample) -> Selection:
        columns, tamed, merits = _net(sample, max(NET_SIZE, 2 * self.n_features))
        merits = merits.copy()
        scores = np.full(sample.Z.shape[1], np.nan)
        left = np.ones(len(columns), dtype=bool)
        for _ in range(min(self.n_features, len(columns))):
            best = int(np.where(left, np.log(merits).round(9), -np.inf).argmax())
            left[best] = False
            merits[left] *= 1 - REDUNDANCY * (tamed[:, best] @ tamed / len(tamed))[left] ** 2
        scores[columns] = np.log(merits)
        return ranked(scores)


@once
def _net(sample: Sample, size: int) -> Net:
    outcome = sample.y - sample.y.mean()
    columns, tamed = _screened(sample.Z, outcome, max(SCREENED, size))
    coefficients = path_scores(tamed * _copy_weights(tamed), outcome, size, RIDGE)
    # Columns outside the net follow those in it, by how near they came to entering.
    return Net(columns, tamed, np.where(coefficients > 0, coefficients, 1e-10 * (2 + coefficients)))


def _screened(Z: Floats, outcome: Floats, count: int) -> tuple[Ints, Floats]:
    """The columns most correlated with the outcome once tamed, and their tamed values."""
    columns, blocks, seen = np.empty(0, dtype=np.int64), [], 0
    for values, scores in ranked_blocks(Z, normal_scores(len(Z))):
        # Halfway to normal scores: tails are tamed, yet a linear model on raw values still profits.
        blocks.append(standardise_rows(standardise_rows(scores) + values))
        columns, seen = np.append(columns, seen + np.arange(len(values))), seen + len(values)
        if len(columns) > 8 * count or seen == Z.shape[1]:
            tamed = np.concatenate(blocks)
            best = np.sort(ranked(np.abs(tamed @ outcome)).order[:count])
            columns, blocks = columns[best], [tamed[best]]
    return columns, np.ascontiguousarray(blocks[0].T)


def _copy_weights(Z: Floats) -> Floats:
    """How much each column counts, from the correlations alone."""
    earlier, total = np.empty((2, Z.shape[1]))
    single = Z.astype(np.float32)
    closeness(single.T @ single, 1 / len(Z), earlier, total)
    return np.asarray((1 - LATER_COPY * earlier) * total**CORROBORATION)
