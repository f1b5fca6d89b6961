"""Scaling a model back by as much as its features were chosen for luck.

An AUC or a C index only asks for the right order. R² asks for the right size too, and features
that won among thousands look stronger than they are. The spread of all features' correlations
says by how much (empirical Bayes, as in Efron 2011).
"""

from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats
from raysel.kernels.linear import RidgeSolver
from raysel.models.clinical import clinical_penalties
from raysel.models.nuisance import has_nuisance, selection_view, unexplained
from raysel.models.training import TrainingSet, once

SURE_Z = 7.0  # no luck reaches this far
TRUE_Z = np.linspace(0, SURE_Z + 2, 28)
NULL_FEATURES = 5  # added to those that the table suggests
STEPS = 100


class Prior(NamedTuple):
    shares: Floats  # of the features whose true strength is each of TRUE_Z, in either direction
    root_n: float

    def believed(self, correlations: Floats) -> Floats:
        z = np.arctanh(correlations.clip(-0.9999, 0.9999)) * self.root_n
        along, against = _likelihoods(z.clip(-SURE_Z, SURE_Z)) * self.shares
        expected = (along - against) @ TRUE_Z / (along + against).sum(axis=1)
        return np.where(np.abs(z) < SURE_Z, np.tanh(expected / self.root_n), correlations)


def deflate(training: TrainingSet, features: Floats, coefficients: Floats) -> None:
    """Rescale, in place, each row of weights for `features` and then the clinical variables."""
    rows, count = training.rows, features.shape[1]
    left, target = unexplained(features, rows), unexplained(rows.outcome.residuals, rows)[:, 0]
    spreads = np.sqrt(np.einsum("ij,ij->j", left, left) * (target @ target)) + 1e-300
    prior = _prior(selection_view(training, has_nuisance(rows)).training)
    believed = prior.believed(target @ left / spreads) * spreads
    weights = coefficients[:, :count]
    claimed = np.square(left @ weights.T).sum(axis=0)
    observed = np.maximum(weights @ (target @ left), 1e-300)
    real = (weights @ believed / observed).clip(0, 1)
    # The prior sees each feature alone. So it misses those that help only beside others in a
    # model that is mostly real, and the luck of fitting together in one that is mostly not.
    real = real**2 * (3 - 2 * real)
    weights *= (real * observed / np.maximum(claimed, 1e-300)).clip(1e-3, 3)[:, None]
    if rows.clinical.shape[1]:
        rest = rows.outcome.residuals - features @ weights.T
        clinical = RidgeSolver(rows.outcome.within_sites(rows.clinical))
        coefficients[:, count:] = clinical.weights(rest, clinical_penalties(rows)).T


@once
def _prior(training: TrainingSet) -> Prior:
    target = training.outcome.residuals[:, 0]
    squares = max(float(target @ target), 1e-300)
    # Rows of one patient that agree count for less than as many patients.
    design_effect = max(np.square(np.bincount(training.groups, target)).sum() / squares, 1)
    root_n = float(np.sqrt(max(len(target) / design_effect - 3, 1)))
    correlations = np.abs(target @ training.Z) / np.sqrt(len(target) * squares)
    z = np.minimum(np.arctanh(correlations.clip(max=0.9999)) * root_n, TRUE_Z[-1])
    counts = np.bincount(np.round(8 * z).astype(np.int64), minlength=1)
    likelihoods = _likelihoods(np.arange(len(counts)) / 8).sum(axis=0)
    shares = np.append(1.0, np.full(len(TRUE_Z) - 1, 1 / len(TRUE_Z)))
    for _ in range(STEPS):
        shares *= counts / (likelihoods @ shares) @ likelihoods
        shares[0] += NULL_FEATURES
        shares /= shares.sum()
    return Prior(shares, root_n)


def _likelihoods(z: Floats) -> Floats:
    """2 x z x TRUE_Z: for a true strength in the positive direction, and in the negative."""
    return np.exp(-np.square([z[:, None] - TRUE_Z, z[:, None] + TRUE_Z]) / 2)
