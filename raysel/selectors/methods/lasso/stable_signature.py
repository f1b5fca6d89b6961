from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Singles
from raysel.kernels.columns import closeness
from raysel.kernels.linear import solve_positive
from raysel.models.kernel_ridge import MOST_ROWS, clipped, smoothed
from raysel.models.training import TrainingSet, once
from raysel.preprocessing.ranks import standardised_ranks
from raysel.selectors.method import EVERY_OUTCOME, MOST_PAIRED_ROWS, Method, Selection, ranked
from raysel.selectors.methods.lasso.paths import path_scores

SCREENED = 512  # the columns, most correlated with the outcome, that go on
PICKS = 20  # made at once, to serve every size up to this
CORROBORATION = 0.05  # weights grow with this power of a column's number of near-copies
BANNED_COPY = 0.88  # a rank correlation just under that of near-copies, which other rows may reach


class Tuning(NamedTuple):
    ridge: float = 4.0  # added to the diagonal of the correlations
    net_size: int = 50
    teacher: float = 0.5  # the weight of the all-features model, beside the outcome's 1
    overlap: float = 1  # the power to which a merit follows what is left to explain
    later_copy: float = 0.3  # the weight that an exact copy of an earlier column loses


# The less one patient's outcome says, the more smoothing it needs.
TUNINGS = {
    "survival": Tuning(ridge=15.0, teacher=1, overlap=0, later_copy=0.5),
    "multiclass": Tuning(ridge=1.0),
    "continuous": Tuning(ridge=0.0, net_size=20, teacher=0, overlap=0, later_copy=0),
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
    # Given one array twice, NumPy makes half and mirrors it, which at this size is slower.
    products = screened @ screened.copy().T
    weights = _copy_weights(products, len(targets), tuning.later_copy)
    weighted = np.multiply(screened.T, weights, order="C")
    size = max(tuning.net_size, picks)
    nets = np.array([path_scores(weighted, t, [size], tuning.ridge)[0] for t in targets.T.copy()])
    # Columns outside the net follow those in it, by how near they came to entering.
    merits = np.where(nets > 0, nets, 1e-10 * (2 + nets))
    measured = training.unadjusted() if training.unadjusted else training.Z
    ranks = standardised_ranks(measured[:: -(-len(measured) // MOST_PAIRED_ROWS), columns])
    slopes = targets.T @ screened.T / len(targets)
    order = _pick(
        merits,
        slopes,
        products / np.float32(len(targets)),
        ranks,
        min(picks, len(columns)),
        tuning.overlap,
    )

    scores = strengths.astype(np.float64).round(5) / (1 + strengths.max().round(5)) - 2
    scores[columns] = np.tanh(merits.max(axis=0)) - 1
    scores[columns[order]] = np.arange(len(order), 0, -1)
    return ranked(scores)


def _pick(
    merits: Floats,
    slopes: Floats,
    mean_products: Singles,
    ranks: Singles,
    count: int,
    overlap: float,
) -> list[int]:
    """`merits` and `slopes` have a row for each column of the outcome's residuals."""
    order: list[int] = []
    unexplained, barred = np.ones(merits.shape), np.zeros(merits.shape[1])
    for _ in range(count):
        worth = np.log(np.square(merits * unexplained**overlap).sum(axis=0)).round(5) - barred
        order.append(best := int(worth.argmax()))
        # Near-copies are taken only when nothing else is left.
        barred[np.abs(ranks[:, best] @ ranks) >= BANNED_COPY * len(ranks)] = 1000
        barred[order] = np.inf
        correlations = mean_products[order].astype(np.float64)
        weights = solve_positive(correlations[:, order], 1.0, slopes[:, order].T)
        shares = weights.T @ correlations / np.where(slopes == 0, 1, slopes)
        unexplained = (1 - shares).clip(1e-3, 2)
    return order


def _copy_weights(products: Singles, n: int, later_copy: float) -> Floats:
    """How much each column counts, from the correlations alone."""
    earlier, total = np.empty((2, len(products)))
    closeness(products, 1 / n, earlier, total)
    return np.asarray((1 - later_copy * earlier) * total**CORROBORATION)


def _standardised(columns: Floats) -> Floats:
    return np.asarray((columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-300))
