"""Regressing confounders out of the features."""

from dataclasses import dataclass

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.preprocessing.step import Context, FittedStep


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


def slopes_within_sites(covariates: Floats, Z: Floats, sites: Ints) -> Floats:
    """Across sites, a scanner's shift would pass for an effect of its patients' age."""
    members = (sites == np.unique(sites)[:, None]).astype(np.float64)
    means = members @ covariates / members.sum(axis=1, keepdims=True)
    return least_squares(covariates - members.T @ means, Z)


def least_squares(design: Floats, Z: Floats) -> Floats:
    """For a design that was standardised. A direction with no spread left gets no weight."""
    spreads, directions = np.linalg.eigh(design.T @ design)
    real = spreads > 1e-9 * len(design)
    inverse = directions[:, real] / spreads[real] @ directions[:, real].T
    return np.asarray(inverse @ (design.T @ Z))
