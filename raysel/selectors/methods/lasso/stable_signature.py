import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from raysel.arrays import Floats, Singles
from raysel.kernels.signature import closeness, pick
from raysel.models.kernel_ridge import MOST_ROWS, clipped, smoothed
from raysel.models.training import TrainingSet, once
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import MOST_PAIRED_ROWS, Method, Selection, ranked
from raysel.selectors.methods.lasso.paths import net_scores

SCREENED = 512  # the columns, most correlated with the outcome, that go on
PICKS = 20  # made at once, to serve every size up to this
CORROBORATION = 0.05  # weights grow with this power of a column's number of near-copies
BANNED_COPY = 0.88  # a rank correlation just under that of near-copies, which other rows may reach


class Tuning(NamedTuple):
    ridge: float = 4.0  # added to the diagonal of the correlations; never under their rounding
    net_size: int = 50
    # Without a ridge, a net of all columns is least squares, where collinear ones weigh most.
    net_share: float = 1  # of the columns, at most
    teacher: float = 0.5  # the weight of the all-features model, beside the outcome's 1
    overlap: float = 1  # 1 if a merit follows what is left to explain, and 0 if not
    later_copy: float = 0.3  # the weight that an exact copy of an earlier column loses


# The less one patient's outcome says, the more smoothing it needs.
TUNINGS = {
    "survival": Tuning(ridge=15.0, teacher=1, overlap=0, later_copy=0.5),
    "multiclass": Tuning(ridge=1.0),
    # A trace of a charge, or an exact copy would take half of its original's coefficient.
    "continuous": Tuning(
        ridge=1e-4, net_size=20, net_share=0.5, teacher=0, overlap=0, later_copy=0.01
    ),
}


class StableSignatureMethod(Method):
    title = "raysel's stable signature"
    summary = "raysel's own: a small signature that stays the same"

    outcomes = EVERY_OUTCOME

    def select(self, training: TrainingSet) -> Selection:
        return _ranking(training, max(PICKS, self.size))


@once
def _ranking(training: TrainingSet, picks: int) -> Selection:
    tuning = TUNINGS.get(training.kind, Tuning())
    targets = _standardised(training.outcome.residuals)
    if tuning.teacher and len(targets) <= MOST_ROWS:
        taught = targets + tuning.teacher * _standardised(smoothed(training).left_out)
        targets = _standardised(taught)
    features = clipped(training).features
    strengths = np.linalg.norm(features @ targets.astype(np.float32), axis=1) / len(targets)
    columns = np.sort(np.argsort(-strengths.round(5), kind="stable")[: max(SCREENED, 2 * picks)])

    screened = features[columns]
    correlations = blas.ssyrk(1 / len(targets), screened.T, trans=1).T  # the lower half alone
    weights = _copy_weights(correlations, tuning.later_copy)
    slopes = targets.T @ screened.T / len(targets)
    size = min(max(tuning.net_size, picks), math.ceil(tuning.net_share * len(columns)))
    nets = net_scores(correlations, weights, slopes, size, tuning.ridge)
    # Columns outside the net follow those in it, by how near they came to entering.
    merits = np.where(nets > 0, nets, 1e-10 * (2 + nets))
    measured = training.unadjusted() if training.unadjusted else training.Z
    measured = np.ascontiguousarray(measured[:: -(-len(measured) // MOST_PAIRED_ROWS)])
    order = np.empty(min(picks, len(columns)), dtype=np.int64)
    pick(merits, slopes, correlations, measured, columns, BANNED_COPY, tuning.overlap, order)

    scores = strengths.astype(np.float64).round(5) / (1 + strengths.max().round(5)) - 2
    scores[columns] = np.tanh(merits.max(axis=0)) - 1
    scores[columns[order]] = np.arange(len(order), 0, -1)
    return ranked(scores)


def _copy_weights(correlations: Singles, later_copy: float) -> Floats:
    """How much each column counts, from the correlations alone."""
    earlier, total = np.empty((2, len(correlations)))
    closeness(correlations, earlier, total)
    return np.asarray((1 - later_copy * earlier) * total**CORROBORATION)


def _standardised(columns: Floats) -> Floats:
    centred = columns - columns.sum(axis=0) / len(columns)
    return np.asarray(centred / np.sqrt((centred * centred).sum(axis=0) / len(columns) + 1e-300))
