"""Plain logistic, Cox and least-squares fits with standard errors, as papers report them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, stdtrit

from raysel.arrays import Flags, Floats, Ints
from raysel.metrics.interval import UNDEFINED, Z95, Interval

MOST_STEPS = 40
# So that a weight which the data cannot settle gets a huge error, and no singular matrix.
RIDGE = 1e-9


class Estimates(NamedTuple):
    coefficients: Floats
    errors: Floats
    quantile: float = Z95

    def interval(self, place: int, largest_error: float = np.inf) -> Interval:
        """Undefined past `largest_error`, as when a column separates the classes."""
        value, error = float(self.coefficients[place]), float(self.errors[place])
        if not error < largest_error:
            return UNDEFINED
        return Interval(value, value - self.quantile * error, value + self.quantile * error)


class Likelihood(NamedTuple):
    value: float
    gradients: Floats  # a row's share in each row
    information: Floats


def fit_logistic(design: Floats, y: Ints, groups: Ints, offset: Floats | float = 0) -> Estimates:
    """`design` holds its own intercept. `groups` are the rows' patients."""

    def likelihood(weights: Floats) -> Likelihood:
        log_odds = design @ weights + offset
        p = expit(log_odds)
        value = y @ log_odds - np.logaddexp(0, log_odds).sum()
        return Likelihood(value, design * (y - p)[:, None], (design.T * (p * (1 - p))) @ design)

    weights, best = _maximised(likelihood, design.shape[1])
    return Estimates(weights, _errors(best, groups))


def fit_least_squares(design: Floats, y: Floats, groups: Ints) -> Estimates:
    """`design` holds its own intercept."""
    gram, freedom = design.T @ design, max(len(y) - design.shape[1], 1)
    weights = _inverse(gram) @ (y @ design)
    residuals = y - design @ weights
    variance = max(float(residuals @ residuals) / freedom, 1e-200)
    errors = _errors(Likelihood(0, design * residuals[:, None], gram), groups, variance)
    return Estimates(weights, errors, float(stdtrit(freedom, 0.975)))


class Cox:
    """Cox's model, with Breslow's rule for tied times and a baseline hazard for each site."""

    def __init__(self, time: Floats, event: Flags, sites: Ints) -> None:
        self.order = np.lexsort((time, sites))
        self.time, self.event, sites = time[self.order], event[self.order], sites[self.order]
        moments = sites * len(time) + np.unique(self.time, return_inverse=True)[1]
        self.tie_start, self.tie_end = (moments.searchsorted(moments, s) for s in ("left", "right"))
        self.site_start, self.site_end = (sites.searchsorted(sites, s) for s in ("left", "right"))

    def fit(self, design: Floats, groups: Ints) -> Estimates:
        design = design[self.order] - design.mean(axis=0)
        weights, best = _maximised(lambda own: self._likelihood(design, own), design.shape[1])
        return Estimates(weights, _errors(best, groups[self.order]))

    def proportional_hazards_p(self, design: Floats, weights: Floats) -> float:
        """Whether the first column's effect drifts with the rank of time.

        It is Grambsch and Therneau's (1994) score test on the Schoenfeld residuals.
        """
        design = design[self.order] - design.mean(axis=0)
        times = np.sort(self.time[self.event])
        ranks = sum(times.searchsorted(self.time, side) for side in ("left", "right"))
        drift = (ranks - len(times)) / max(len(times), 1)  # centred on the events
        hazards, at_risk, means = self._risk_sets(design, weights)
        plain, mixed, drifting = (
            self._information(
                design, hazards, at_risk, means, np.asarray(self.event * drift**power)
            )
            for power in range(3)
        )
        variance = drifting[0, 0] - mixed[0] @ _inverse(plain) @ mixed[0]
        score = (self.event * drift) @ (design - means)[:, 0]
        return float(chdtrc(1, score**2 / variance)) if variance > 1e-6 else np.nan

    def _likelihood(self, design: Floats, weights: Floats) -> Likelihood:
        hazards, at_risk, means = self._risk_sets(design, weights)
        jumps = (self.event / at_risk)[:, None]
        expected = design * self._sum_so_far(jumps) - self._sum_so_far(jumps * means)
        return Likelihood(
            float(np.log(hazards / at_risk) @ self.event),
            self.event[:, None] * (design - means) - hazards[:, None] * expected,
            self._information(design, hazards, at_risk, means, self.event),
        )

    def _risk_sets(self, design: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's hazard, and the sum and the weighted mean of the rows at risk at its time."""
        hazards = np.exp((design @ weights).clip(-100, 100))
        weighted = np.column_stack([hazards, design * hazards[:, None]])
        later = np.vstack([weighted[::-1].cumsum(axis=0)[::-1], 0 * weighted[:1]])
        sums = later[self.tie_start] - later[self.site_end]
        at_risk = np.maximum(sums[:, 0], hazards)
        return hazards, at_risk, sums[:, 1:] / at_risk[:, None]

    def _information(
        self,
        design: Floats,
        hazards: Floats,
        at_risk: Floats,
        means: Floats,
        counts: Floats | Flags,
    ) -> Floats:
        """The covariances of the risk sets, each taken `counts` times."""
        expected = hazards * self._sum_so_far((counts / at_risk)[:, None])[:, 0]
        return np.asarray((design.T * expected) @ design - (means.T * counts) @ means)

    def _sum_so_far(self, values: Floats) -> Floats:
        earlier = np.vstack([0 * values[:1], values.cumsum(axis=0)])
        return np.asarray(earlier[self.tie_end] - earlier[self.site_start])


def _maximised(likelihood: Callable[[Floats], Likelihood], count: int) -> tuple[Floats, Likelihood]:
    """Newton's method, with a step halved for as long as it does harm."""
    weights = np.zeros(count)
    best = likelihood(weights)
    step = _inverse(best.information) @ best.gradients.sum(axis=0)
    for _ in range(MOST_STEPS):
        if step @ best.gradients.sum(axis=0) < 1e-11:
            break
        if (tried := likelihood(weights + step)).value >= best.value:
            weights, best = weights + step, tried
            step = _inverse(best.information) @ best.gradients.sum(axis=0)
        else:
            step = step / 2
    return weights, best


def _errors(best: Likelihood, groups: Ints, dispersion: float = 1) -> Floats:
    """Where patients have several rows, the sandwich over patients, if it is the larger."""
    inverse = _inverse(best.information)
    variances = dispersion * inverse.diagonal()
    if len(np.unique(groups)) < len(groups):
        by_patient = np.array([np.bincount(groups, own) for own in inverse @ best.gradients.T])
        variances = np.maximum(variances, np.square(by_patient).sum(axis=1))
    return np.asarray(np.sqrt(variances))


def _inverse(information: Floats) -> Floats:
    values, vectors = np.linalg.eigh(information)
    return np.asarray((vectors / np.maximum(values, RIDGE)) @ vectors.T)
