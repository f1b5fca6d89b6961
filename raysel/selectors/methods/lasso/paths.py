"""The least-squares paths of LARS, LASSO and the elastic net."""

from collections.abc import Sequence

import numpy as np

from raysel.arrays import Floats, Singles
from raysel.kernels.lars import lars

NO_TABLE, NO_CORRELATIONS, NO_SCALES = np.empty((0, 0)), np.empty((0, 0), np.float32), np.empty(0)


def path_scores(
    Z: Floats, target: Floats, sizes: Sequence[int], ridge: float = 0.0, lasso: bool = True
) -> Floats:
    """For each rising size, positive for the columns on the path. Z and target must be centred."""
    scores = np.empty((len(sizes), Z.shape[1]))
    capped = np.array([min(size, Z.shape[1]) for size in sizes])
    lars(Z, NO_CORRELATIONS, NO_SCALES, target @ Z / len(Z), capped, ridge, lasso, scores)
    return scores


def net_scores(
    correlations: Singles, scales: Floats, slopes: Floats, size: int, ridge: float
) -> Floats:
    """The same at one size, for each row of `slopes`, from the lower half of the correlations.

    The standardised columns are multiplied by `scales` first.
    """
    scores, sizes = np.empty(slopes.shape), np.array([min(size, len(scales))])
    for slope_row, out in zip(slopes, scores, strict=True):
        lars(NO_TABLE, correlations, scales, slope_row * scales, sizes, ridge, True, out[None])
    return scores


def residual_path(Z: Floats, residuals: Floats, sizes: Sequence[int], ridge: float = 0.0) -> Floats:
    """`path_scores` for each column of residuals, taken together."""
    spreads = np.maximum(residuals.std(axis=0), 1e-300)
    each = [path_scores(Z, target, sizes, ridge) for target in (residuals / spreads).T.copy()]
    if len(each) == 1:
        return each[0]
    best = np.max(each, axis=0)
    return np.asarray(np.where(best > 0, np.maximum(each, 0).sum(axis=0), best))
