"""How a model's predictions hold up on patients whose outcome is known."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.metrics.interval import UNDEFINED, Z95, Interval, share_interval
from raysel.metrics.regression import Estimates

PATIENTS_A_BIN, FEWEST_BINS, MOST_BINS = 30, 3, 10
# Past this standard error, a calibration slope's interval says nothing, unless it excludes 1.
LARGEST_SLOPE_ERROR = 1.0


class Measure(NamedTuple):
    key: str  # its name in validation.csv and in MLflow
    label: str
    estimate: Interval
    # How it is written: to three decimals, with a sign, as a p-value, or with the digits that its
    # size or its interval's width calls for.
    style: Literal["plain", "signed", "p", "by size", "by width"] = "plain"


def point(value: float) -> Interval:
    return Interval(float(value), math.nan, math.nan)


@dataclass(frozen=True, kw_only=True)
class Validation:
    """What every kind of outcome has. A figure that the cohort cannot settle is NaN."""

    n_samples: int
    metric: str  # auc, c_index or r2
    performance: Interval
    pooled: Interval | None = None  # if `performance` is within sites: across them too
    clinical_only: Interval | None = None
    added_value: Interval | None = None  # the lead over that, or over chance if that is higher
    adds: bool | None = None  # whether the features clearly add to the clinical variables
    verdict: str = ""  # what the cohort shows, in a few words

    def measures(self) -> list[Measure]:
        """The kind's own further figures."""
        return []

    def class_estimates(self) -> list[tuple[str, str, Interval]]:
        """Figures that each class has: the figure's key, the class and the estimate."""
        return []

    @property
    def predictions_apply(self) -> bool:
        """False if the cohort's outcome is on another scale than the predictions."""
        return True


@dataclass(frozen=True, kw_only=True)
class Calls:
    """How often calling one class is right."""

    sensitivity: Interval
    specificity: Interval
    ppv: Interval
    npv: Interval


@dataclass(frozen=True, kw_only=True)
class Calibrated(ABC):
    slope: Interval  # 1 if the predictions are as extreme as they should be

    @property
    @abstractmethod
    def excess(self) -> Interval:
        """Observed less predicted, on some scale."""

    @property
    def calibration_slope(self) -> float:
        return self.slope.value


def slope_design(predictions: Floats, sites: Ints) -> Floats:
    """With an intercept for each site, whose levels would otherwise pass for a slope."""
    return np.column_stack([predictions - predictions.mean(), sites[:, None] == np.unique(sites)])


def calibration_slope(estimates: Estimates) -> Interval:
    slope = estimates.interval(0)
    is_fault = slope.low > 1 or slope.high < 1
    return slope if is_fault or estimates.errors[0] < LARGEST_SLOPE_ERROR else UNDEFINED


def calls(called: Flags, positive: Flags, groups: Ints) -> Calls:
    right = called == positive
    sensitivity, specificity, ppv, npv = (
        wilson(right[among], patients_among(among, groups))
        for among in (positive, ~positive, called, ~called)
    )
    return Calls(sensitivity=sensitivity, specificity=specificity, ppv=ppv, npv=npv)


def patients_among(rows: Flags | Ints, groups: Ints) -> float:
    """How many patients these rows are worth. One with half of their rows here counts a half."""
    return float((1 / np.bincount(groups)[groups[rows]]).sum())


def wilson(right: Flags, patients: float) -> Interval:
    if not patients:
        return UNDEFINED
    share, pull = float(right.mean()), Z95**2 / patients
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    bounds = share_interval((share + pull / 2) / (1 + pull), margin)
    return Interval(share, min(bounds.low, share), max(bounds.high, share))


def roc(scores: Floats, y: Ints, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """False and true positive rates at every distinct score."""
    order = np.argsort(-scores)
    last = np.append(np.diff(scores[order]) != 0, True)
    counts = 1.0 if weights is None else weights[order]
    false, true = (np.append(0, np.cumsum(counts * (y[order] == label))[last]) for label in (0, 1))
    return false / false[-1], true / true[-1]


def roc_within(scores: Floats, y: Ints, weights: Floats, strata: Ints) -> tuple[Floats, Floats]:
    """The ROC curve when rows are compared only within strata, so that its area is that AUC."""
    if not strata.any():
        return roc(scores, y, weights)
    # Each stratum's highest score first, and the controls' weight before any such key.
    base = strata * len(scores)
    keys = base + np.unique(-scores, return_inverse=True)[1]
    order = np.argsort(keys)
    sums, case = np.append(0, (weights * (1 - y))[order].cumsum()), y == 1
    start, above, tied, end = (
        sums[keys[order].searchsorted(bound_keys[case])]
        for bound_keys in (base, keys, keys + 1, base + len(scores))
    )
    false, pairs = np.linspace(0, 1, 201), weights[case] * (end - start)
    before, among, controls = above - start, tied - above, end - start
    # A case is found once the controls above it are called, and gradually among those tied with it.
    sudden = among == 0
    reached = false.searchsorted((before[sudden] - 1e-9) / np.maximum(controls[sudden], 1e-9))
    found = np.bincount(reached, pairs[sudden], len(false)).cumsum()
    called = false[:, None] * controls[~sudden] - before[~sudden]
    found = found + (called / among[~sudden]).clip(0, 1) @ pairs[~sudden]
    return np.append(0, false), np.append(0, found / (pairs.sum() or np.nan))


def risk_bins(risks: Floats, patients: int) -> list[Ints]:
    """The rows of each of a few equal groups, by rising risk. Equal risks share a group."""
    count = min(max(patients // PATIENTS_A_BIN, FEWEST_BINS), MOST_BINS)
    number = np.searchsorted(np.quantile(risks, np.linspace(0, 1, count + 1)[1:-1]), risks)
    return [np.flatnonzero(number == bin_number) for bin_number in np.unique(number)]


def net_benefit(
    probabilities: Floats, y: Ints, thresholds: Floats, weights: Floats | None = None
) -> Floats:
    """True positives less false ones, weighed by each threshold's odds, for each patient."""
    counts = np.ones(len(y)) if weights is None else weights
    order = np.argsort(probabilities)
    untreated = probabilities[order].searchsorted(thresholds)
    true, false = (
        np.append((counts * is_counted)[order][::-1].cumsum()[::-1], 0)[untreated]
        for is_counted in (y, 1 - y)
    )
    return np.asarray((true - false * thresholds / (1 - thresholds)) / len(y))
