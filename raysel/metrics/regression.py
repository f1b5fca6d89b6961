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
LARGEST_LOG_ERROR = 10.0  # of a log ratio; only a fit that runs off to infinity passes it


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


class RiskSets(NamedTuple):
    """For each row. `totals` and `means` are of the rows at risk at its time."""

    hazards: Floats
    totals: Floats
    means: Floats


class Cox:
    """Cox's model, with Efron's rule for tied times and a baseline hazard for each site."""

    def __init__(self, time: Floats, event: Flags, sites: Ints) -> None:
        self.order = np.lexsort((~event, time, sites))
        self.time, self.event, sites = time[self.order], event[self.order], sites[self.order]
        moments = sites * len(time) + np.unique(self.time, return_inverse=True)[1]
        self.tie_start, self.tie_end = (moments.searchsorted(moments, s) for s in ("left", "right"))
        self.site_start, self.site_end = (sites.searchsorted(sites, s) for s in ("left", "right"))
        self.tied_events = np.maximum(self._sum_over_tie(np.ones((len(time), 1))), 1)
        # The share of a tie's events that has left the risk set before each of them.
        earlier = self.event * (np.arange(len(time)) - self.tie_start)
        self.departed = earlier[:, None] / self.tied_events

    def fit(self, design: Floats, groups: Ints) -> Estimates:
        design = design[self.order] - design.mean(axis=0)
        weights, best = _maximised(
            lambda coefficients_tried: self._likelihood(design, coefficients_tried), design.shape[1]
        )
        return Estimates(weights, _errors(best, groups[self.order]))

    def hazard_jumps(self, risks: Floats, times: Floats) -> Floats:
        """For rows of one site: the hazard at each of `times`, at a log relative hazard of 0."""
        totals = self._risk_sets(risks[self.order, None], np.ones(1)).totals
        places = times.searchsorted(self.time[self.event])
        return np.bincount(places, 1 / totals[self.event], len(times)).astype(np.float64)

    def proportional_hazards_p(self, design: Floats, weights: Floats, groups: Ints) -> float:
        """Whether the first column's effect drifts with the rank of time.

        It is Grambsch and Therneau's (1994) score test on the Schoenfeld residuals.
        """
        design = design[self.order] - design.mean(axis=0)
        times = np.sort(self.time[self.event])
        ranks = sum(times.searchsorted(self.time, side) for side in ("left", "right"))
        drift = (ranks - len(times)) / max(len(times), 1)  # centred on the events
        risk_sets = self._risk_sets(design, weights)
        counts = [np.asarray(self.event * drift**power) for power in range(3)]
        plain, mixed, drifting = (
            self._information(design, risk_sets, weighted) for weighted in counts
        )
        through_weights = _inverse(plain) @ mixed[0]
        variance = drifting[0, 0] - mixed[0] @ through_weights
        scores = self._scores(design, risk_sets, counts[1])[:, 0]
        scores -= self._scores(design, risk_sets, counts[0]) @ through_weights
        if _has_repeats(groups):
            variance = max(variance, np.square(np.bincount(groups[self.order], scores)).sum())
        return float(chdtrc(1, scores.sum() ** 2 / variance)) if variance > 1e-6 else np.nan

    def _likelihood(self, design: Floats, weights: Floats) -> Likelihood:
        risk_sets, counts = self._risk_sets(design, weights), self.event.astype(np.float64)
        return Likelihood(
            float(np.log(risk_sets.hazards / risk_sets.totals) @ counts),
            self._scores(design, risk_sets, counts),
            self._information(design, risk_sets, counts),
        )

    def _risk_sets(self, design: Floats, weights: Floats) -> RiskSets:
        hazards = np.exp((design @ weights).clip(-100, 100))
        weighted = np.column_stack([hazards, design * hazards[:, None]])
        later = np.vstack([weighted[::-1].cumsum(axis=0)[::-1], 0 * weighted[:1]])
        sums = later[self.tie_start] - later[self.site_end]
        sums -= self.departed * self._sum_over_tie(weighted)
        totals = np.maximum(sums[:, 0], hazards * (1 - self.departed[:, 0]))
        return RiskSets(hazards, totals, sums[:, 1:] / totals[:, None])

    def _scores(self, design: Floats, risk_sets: RiskSets, counts: Floats) -> Floats:
        """Each row's share of the gradient, with each event taken `counts` times."""
        hazards, totals, means = risk_sets
        jumps = (counts / totals)[:, None]
        observed = counts[:, None] * (design - self._sum_over_tie(means) / self.tied_events)
        expected = design * self._while_at_risk(jumps) - self._while_at_risk(jumps * means)
        return np.asarray(observed - hazards[:, None] * expected)

    def _information(self, design: Floats, risk_sets: RiskSets, counts: Floats) -> Floats:
        """The covariances of the risk sets, each taken `counts` times."""
        hazards, totals, means = risk_sets
        expected = hazards * self._while_at_risk((counts / totals)[:, None])[:, 0]
        return np.asarray((design.T * expected) @ design - (means.T * counts) @ means)

    def _while_at_risk(self, values: Floats) -> Floats:
        """For each row, the sum of the events' `values`, as far as it was at risk for them."""
        earlier = np.vstack([0 * values[:1], values.cumsum(axis=0)])
        missed = self.event[:, None] * self._sum_over_tie(values * self.departed)
        return np.asarray(earlier[self.tie_end] - earlier[self.site_start] - missed)

    def _sum_over_tie(self, values: Floats) -> Floats:
        """For each row, the sum over the events of its site and time."""
        starts, tie = np.unique(self.tie_start, return_inverse=True)
        return np.asarray(np.add.reduceat(values * self.event[:, None], starts)[tie])


def _has_repeats(groups: Ints) -> bool:
    return len(np.unique(groups)) < len(groups)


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
    if _has_repeats(groups):
        by_patient = np.array(
            [np.bincount(groups, influence) for influence in inverse @ best.gradients.T]
        )
        variances = np.maximum(variances, np.square(by_patient).sum(axis=1))
    return np.asarray(np.sqrt(variances))


def _inverse(information: Floats) -> Floats:
    values, vectors = np.linalg.eigh(information)
    return np.asarray((vectors / np.maximum(values, RIDGE)) @ vectors.T)
