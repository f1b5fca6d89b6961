"""How a model's predictions hold up on patients whose outcome is known."""

import math
from dataclasses import dataclass

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.kernels.linear import logistic
from raysel.metrics.auc import delong
from raysel.metrics.interval import UNDEFINED, Z95, Interval, share_interval


@dataclass(frozen=True)
class Validation:
    n_samples: int
    n_positive: int
    auc: Interval
    threshold: float
    sensitivity: Interval
    specificity: Interval
    brier: float
    calibration_slope: float  # 1 if the probabilities are as extreme as they should be
    mean_predicted: float
    mean_observed: float
    calibration_curve: list[tuple[float, float]]  # predicted and observed, by fifths of risk


def validation(
    decisions: Floats, probabilities: Floats, threshold: float, y: Ints, groups: Ints
) -> Validation:
    bounded = probabilities.clip(1e-9, 1 - 1e-9)
    log_odds = np.log(bounded / (1 - bounded))[:, None]
    both = y.min() < y.max()
    return Validation(
        n_samples=len(y),
        n_positive=int(y.sum()),
        auc=delong(decisions, y, groups),
        threshold=threshold,
        sensitivity=wilson(decisions[y == 1] > 0, len(np.unique(groups[y == 1]))),
        specificity=wilson(decisions[y == 0] <= 0, len(np.unique(groups[y == 0]))),
        brier=float(np.mean((probabilities - y) ** 2)),
        calibration_slope=(
            float(logistic(log_odds, y.astype(float), np.ones(len(y)), 1e-4)[0][0])
            if both
            else math.nan
        ),
        mean_predicted=float(probabilities.mean()),
        mean_observed=float(y.mean()),
        calibration_curve=calibration_curve(probabilities, y, 5),
    )


def wilson(right: Flags, patients: int) -> Interval:
    if not patients:
        return UNDEFINED
    share, pull = float(right.mean()), Z95**2 / patients
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    bounds = share_interval((share + pull / 2) / (1 + pull), margin)
    return Interval(share, bounds.low, bounds.high)


def calibration_curve(probabilities: Floats, y: Ints, bins: int) -> list[tuple[float, float]]:
    # Edges fall between values, so that equal probabilities share a bin.
    edges = np.quantile(probabilities, np.linspace(0, 1, bins + 1)[1:-1])
    number = np.searchsorted(edges, probabilities)
    members = [number == own for own in np.unique(number)]
    return [(float(probabilities[rows].mean()), float(y[rows].mean())) for rows in members]


def net_benefit(probabilities: Floats, y: Ints, thresholds: Floats) -> Floats:
    """True positives less false ones, weighed by each threshold's odds, for each patient."""
    treated = probabilities >= thresholds[:, None]
    gain = treated @ y - treated @ (1 - y) * thresholds / (1 - thresholds)
    return np.asarray(gain / len(y))


def roc(scores: Floats, y: Ints) -> tuple[Floats, Floats]:
    """False and true positive rates at every distinct score."""
    order = np.argsort(-scores)
    last = np.append(np.diff(scores[order]) != 0, True)
    false, true = (np.append(0, np.cumsum(y[order] == label)[last]) for label in (0, 1))
    return false / false[-1], true / true[-1]
