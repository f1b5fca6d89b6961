"""What is left of scores and outcomes, given the sites and covariates of the same rows.

If both are regressed on the covariates flexibly, a test of their residuals' product holds its level
whatever the shape of the covariates' effects (Shah and Peters 2020). It is for tests alone: no
model is fitted to these residuals.
"""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.preprocessing.covariates import rank_curves
from raysel.preprocessing.ranks import BLOCK, normal_scores, standardised_ranks

PATIENTS_A_COLUMN = 5  # at least; further curves and products are left out
PLAIN_CURVES = 2  # of each variable, which come before any product
MOST_COLUMNS = 200
STEPS, STEP_CHI2 = 2, 20.0  # of each variable, where some feature jumps this clearly
LEAST_NOISE = 0.05  # of a feature's variance; a near-copy of a covariate has no jump to show


def ranked_scores(values: Floats) -> Singles:
    return standardised_ranks(values, normal_scores(len(values)))


class Conditioning:
    """`covariates` have no gaps. `features`, as ranked scores, show where an effect is a step."""

    def __init__(self, covariates: Floats, sites: Ints, groups: Ints, features: Singles) -> None:
        self.groups = np.unique(groups, return_inverse=True)[1]
        members = (sites[:, None] == np.unique(sites)).astype(np.float64)
        patients = self.groups.max() + 1
        room = min(patients // PATIENTS_A_COLUMN - covariates.shape[1], MOST_COLUMNS)
        flexible = _flexible(covariates, members, round(patients ** (1 / 3)))
        columns = np.column_stack([covariates, *islice(flexible, max(room, 0))])
        members /= np.sqrt(members.sum(axis=0))
        columns /= np.maximum(columns.std(axis=0), 1e-9 * np.abs(columns).max(axis=0) + 1e-300)
        columns -= members @ (members.T @ columns)
        directions, spreads, _ = np.linalg.svd(columns, full_matrices=False)
        self.basis = np.hstack([members, directions[:, spreads > 1e-5 * len(sites) ** 0.5]])
        for values in covariates.T:
            self._add_steps(values, features)

    def _add_steps(self, values: Floats, features: Singles) -> None:
        """No smooth curve follows a jump, as at an age from which treatment differs."""
        order = np.argsort(values, kind="stable")
        cuts = np.flatnonzero(np.diff(values[order]) > 0)
        for _ in range(STEPS if len(cuts) > 1 else 0):
            spreads = cuts + 1 - np.square(self.basis[order].cumsum(axis=0)[cuts]).sum(axis=1)
            jumps = np.zeros(len(cuts))
            for start in range(0, features.shape[1], BLOCK):
                left = self.residuals(features[:, start : start + BLOCK])
                noise = np.maximum(np.square(left).mean(axis=0), LEAST_NOISE)
                sums = left[order].cumsum(axis=0)[cuts]
                jumps = np.maximum(jumps, (np.square(sums) / noise).max(axis=1))
            jumps = np.where(spreads > 1e-3, jumps / np.maximum(spreads, 1e-3), 0)
            if jumps.max() < STEP_CHI2:
                return
            step = self.residuals(1.0 * (values > values[order][cuts[jumps.argmax()]]))
            self.basis = np.column_stack([self.basis, step / np.linalg.norm(step)])

    def residuals[Values: (Floats, Singles)](self, values: Values) -> Values:
        basis = self.basis.astype(values.dtype)
        return values - basis @ (basis.T @ values)

    def variance_left(self) -> Floats:
        """For each row: the share of its patient's variance that the residuals keep."""
        sums = np.array([np.bincount(self.groups, direction) for direction in self.basis.T])
        leverages = np.square(sums).sum(axis=0) / np.bincount(self.groups)
        return np.asarray(np.maximum(1 - leverages, 0.1)[self.groups])


def _flexible(covariates: Floats, members: Floats, count: int) -> Iterator[Floats]:
    """Curves and products, the likeliest to matter first."""
    curves = [
        rank_curves(values, np.sort(values), max(min(count, len(np.unique(values)) - 1), 1))
        for values in covariates.T
    ]
    scores = [curve[:, 0] for curve in curves]
    curves = [curve for curve in curves if curve.shape[1] > 1]

    def of_orders(orders: range) -> Iterator[Floats]:
        return (curve[:, order] for order in orders for curve in curves if order < curve.shape[1])

    yield from of_orders(range(PLAIN_CURVES))
    yield from (product for a, b in combinations(scores, 2) if np.ptp(product := a * b))
    yield from of_orders(range(PLAIN_CURVES, count))
    yield from (score * member for score in scores for member in members.T[1:])
