"""A strong model of all features at once, to learn from and to compare with."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels import linear
from raysel.models.clinical import clinical_weights
from raysel.models.learner import Fit, Learner
from raysel.models.nuisance import unexplained_outcome
from raysel.models.predictors import GaussianSum, gaussian_kernel
from raysel.models.training import TrainingSet, cached_blocks, drawn_rows, once
from raysel.preprocessing.clipping import Clipping, fit_clipping

PENALTY = 0.3  # on a kernel whose diagonal is 1
MOST_ROWS = 1000  # with more, the model rests on CENTRES of them, and is still fitted to all
CENTRES = 500


class Clipped(NamedTuple):
    features: Singles  # a feature a row
    clipping: Clipping


@once
def clipped(training: TrainingSet) -> Clipped:
    Z, steps = training.Z, []
    features = np.empty(Z.shape[::-1], dtype=np.float32)
    for block in cached_blocks(Z):
        rows = Z[:, block].T.copy()
        steps.append(vars(fit_clipping(rows)).values())
        features[block] = rows
    return Clipped(features, Clipping(*map(np.concatenate, zip(*steps, strict=True))))


class Smoothed(NamedTuple):
    coefficients: Floats  # for each row, x the outcome's width
    left_out: Floats  # each row's residual, as predicted from the other rows


@once
def smoothed(training: TrainingSet) -> Smoothed:
    """Kernel ridge regression on the outcome's residuals, for at most MOST_ROWS rows."""
    points, target = clipped(training).features.T, unexplained_outcome(training.rows).residuals
    root = linear.inverse_root(gaussian_kernel(points, points), PENALTY)
    coefficients = root.T @ (root @ target)
    leverage = np.einsum("ij,ij->j", root, root)[:, None]
    return Smoothed(coefficients, target - coefficients / leverage)


@dataclass(frozen=True)
class KernelRidge(Learner):
    """ridge regression with a Gaussian kernel, on clipped features"""

    needs_features = True

    def fit(self, training: TrainingSet, columns: Ints) -> Fit:
        rising = np.sort(columns)
        chosen = training if len(columns) == training.Z.shape[1] else training.take(rising)
        features, clipping = clipped(chosen)
        target = unexplained_outcome(chosen.rows).residuals
        if len(target) <= MOST_ROWS:
            centres, (coefficients, left_out) = features.T, smoothed(chosen)
            fitted = target - PENALTY * coefficients
            if chosen.outcome.is_regression:  # the best scale, judged on rows that were left out
                scale = np.vdot(left_out, target) / max(np.vdot(left_out, left_out), 1e-300)
                coefficients, fitted = (
                    values * scale.clip(1e-3, 2) for values in (coefficients, fitted)
                )
        else:
            centres = features.T[drawn_rows(chosen.outcome.labels, CENTRES, chosen.seed)]
            across = gaussian_kernel(features.T, centres)
            gram = across.T @ across + PENALTY * gaussian_kernel(centres, centres)
            coefficients = linear.solve_positive(gram, 1e-8 * len(target), across.T @ target)
            fitted = across @ coefficients
        weights = clinical_weights(chosen.rows)
        [intercepts] = chosen.outcome.intercepts((fitted + chosen.rows.clinical @ weights)[None])
        if not np.array_equal(columns, rising):
            places = rising.searchsorted(columns)
            centres, clipping = centres[:, places], clipping.take(places)
        return Fit(GaussianSum(centres, coefficients, weights, intercepts), clipping)
