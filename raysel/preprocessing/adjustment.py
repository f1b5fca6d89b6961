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
    slopes[confounders] = least_squares(context.covariates[:, confounders], Z)
    return Adjustment(slopes)


def least_squares(design: Floats, Z: Floats) -> Floats:
    """The shortest solution, so that columns of the design may repeat each other."""
    inverse = np.linalg.pinv(design.T @ design, 1e-10, hermitian=True)
    return np.asarray(inverse @ (design.T @ Z))
