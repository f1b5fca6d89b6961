"""Regressing confounders out of the features."""

from dataclasses import dataclass, replace

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.preprocessing.clipping import fit_clipping
from raysel.preprocessing.step import Context, FittedStep

CLIPPED_STEPS = 6


@dataclass(frozen=True, eq=False)
class Adjustment(FittedStep):
    slopes: Floats  # covariates x features; 0 for a covariate that is not adjusted for

    def apply(self, Z: Floats, context: Context) -> Floats:
        return Z - context.covariates @ self.slopes


def fit_adjustment(Z: Floats, context: Context, confounders: Ints) -> Adjustment:
    """`confounders` are columns of the context's covariates."""
    slopes = np.zeros((context.covariates.shape[1], Z.shape[1]))
    slopes[confounders] = slopes_within_sites(context.covariates[:, confounders], Z, context.sites)
    return Adjustment(slopes)


def fit_clipped_adjustment(Z: Floats, context: Context, confounders: Ints) -> list[FittedStep]:
    """An adjustment and then a clipping, which together leave no trend (Huber's regression).

    Least squares would not do. Wild values pull its line away from the other rows, and clipping
    them afterwards leaves those rows with a trend that a model learns.
    """
    design = _within_sites(context.covariates[:, confounders], context.sites)
    slopes = np.zeros((context.covariates.shape[1], Z.shape[1]))
    left = Z
    for _ in range(CLIPPED_STEPS):
        slopes[confounders] += least_squares(design, left)
        features = np.ascontiguousarray(Z.T - slopes.T @ context.covariates.T)
        clipping = fit_clipping(features)
        left = features.T * clipping.deviation
    # Not standardised yet, so that a feature with nothing left is still seen to be empty.
    unscaled = replace(clipping, mean=np.zeros(Z.shape[1]), deviation=np.ones(Z.shape[1]))
    return [Adjustment(slopes), unscaled]


def slopes_within_sites(covariates: Floats, Z: Floats, sites: Ints) -> Floats:
    """Across sites, a scanner's shift would pass for an effect of its patients' age."""
    return least_squares(_within_sites(covariates, sites), Z)


def _within_sites(covariates: Floats, sites: Ints) -> Floats:
    members = (sites == np.unique(sites)[:, None]).astype(np.float64)
    means = members @ covariates / members.sum(axis=1, keepdims=True)
    return np.asarray(covariates - members.T @ means)


def least_squares(design: Floats, Z: Floats) -> Floats:
    """For a design that was standardised. A direction with no spread left gets no weight."""
    spreads, directions = np.linalg.eigh(design.T @ design)
    real = spreads > 1e-9 * len(design)
    inverse = directions[:, real] / spreads[real] @ directions[:, real].T
    return np.asarray(inverse @ (design.T @ Z))
