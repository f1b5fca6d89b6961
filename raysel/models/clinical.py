"""The clinical part of a model: which curves it takes, and how far each column is shrunk.

Features are shrunk hard. A clinical variable that is left unshrunk beside them outweighs them with
mere noise, and a strong one that is shrunk like them loses its lead. So the evidence decides.
"""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.models.training import Rows, once
from raysel.preprocessing.adjustment import least_squares

# Penalties are numbers of patients.
LEAST_PENALTY = 2.0  # only enough to keep rare levels finite
MOST_PENALTY = 10.0  # times the information: the clinical model alone still needs an order
HALVING_CHI2 = 3.0  # a variable with this much evidence keeps half of its weight
CLEAR_CHI2 = 10.0  # more says nothing further of the other variables
CURVE_CHI2 = 4.5  # and more for each one tried, so that about one fit in 30 takes a useless one


def helpful_curves(rows: Rows, curves: Floats) -> Ints:
    """Those of `curves` that clearly add to the rows' clinical columns, taken one at a time."""
    design, taken = rows.outcome.within_sites(rows.clinical), list[int]()
    curves = rows.outcome.within_sites(curves)
    for _ in range(curves.shape[1]):
        left, target = (_less(values, design) for values in (curves, rows.outcome.residuals))
        strengths = _chi_squares(left, target, rows.groups, design.shape[1])
        if strengths.max() < CURVE_CHI2 + 2 * np.log(curves.shape[1]):
            break
        taken.append(int(strengths.argmax()))
        design = np.column_stack([design, curves[:, taken[-1]]])
    return np.array(sorted(taken), dtype=np.int64)


@once
def clinical_penalties(rows: Rows) -> Floats:
    """For each clinical column, by the better of its evidence alone and beside the others."""
    design, target = rows.outcome.within_sites(rows.clinical), rows.outcome.residuals
    gram = design.T @ design + 1e-6 * len(design) * np.eye(design.shape[1])
    beyond_others = design @ np.linalg.inv(gram)
    beyond_others *= np.sqrt(len(design) / np.maximum(np.square(beyond_others).sum(axis=0), 1e-300))
    strengths = np.maximum(
        _chi_squares(design, target, rows.groups, 0),
        _chi_squares(beyond_others, target, rows.groups, design.shape[1] - 1),
    )
    # Several modest variables vouch for each other.
    strengths = (strengths + np.minimum(strengths, CLEAR_CHI2).mean()) / 2
    shrinkage = 1 / np.maximum((strengths / HALVING_CHI2) ** 2, 1 / MOST_PENALTY)
    return np.asarray(np.maximum(rows.outcome.information_rows * shrinkage, LEAST_PENALTY))


@once
def clinical_weights(rows: Rows) -> Floats:
    """Clinical columns x the outcome's width: the model that has them alone."""
    count = rows.clinical.shape[1]
    if not count:
        return np.empty((0, rows.outcome.width))
    penalties, every = clinical_penalties(rows), np.arange(count)[None]
    return np.asarray(rows.outcome.linear_fits(rows.clinical, penalties, every, 0)[0])


def _less(values: Floats, design: Floats) -> Floats:
    return values - design @ least_squares(design, values)


def _chi_squares(columns: Floats, target: Floats, groups: Ints, fitted: int) -> Floats:
    """Of each column against the target. Several classes are brought to one degree of freedom."""
    spreads = np.square(columns).sum(axis=0)
    total = max(float(np.vdot(target, target)), 1e-300)
    explained = np.square(columns.T @ target).sum(axis=1) / np.maximum(spreads, 1e-300)
    explained[spreads < 1e-6 * len(columns)] = 0
    # Rows of one patient that agree count for less than as many patients.
    by_patient = sum(np.square(np.bincount(groups, response)).sum() for response in target.T)
    freedom = max(len(target) / max(by_patient / total, 1) - fitted - 2, 1)
    return np.asarray(freedom * explained / np.maximum(total - explained, 1e-12 * total))
