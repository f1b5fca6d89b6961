"""Kaplan-Meier curves, the log-rank test, and weights that make up for censoring."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from raysel.arrays import Flags, Floats, Ints
from raysel.metrics.interval import UNDEFINED, Z95, Interval


class Curve(NamedTuple):
    """A step function, which is `start` before its first time."""

    times: Floats
    values: Floats
    start: float

    def at(self, times: Floats) -> Floats:
        places = np.searchsorted(self.times, times, side="right")
        return np.asarray(np.append(self.start, self.values)[places])

    def just_before(self, times: Floats) -> Floats:
        return self.at(np.nextafter(times, -np.inf))


def risk_table(
    time: Floats, event: Flags, counted: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """The distinct times, the events at each, and the rows (or those `counted`) at risk then."""
    times, place = np.unique(time, return_inverse=True)
    at_risk = np.bincount(place, counted)[::-1].cumsum()[::-1]
    return times, np.bincount(place, event).astype(np.float64), at_risk.astype(np.float64)


def kaplan_meier(time: Floats, event: Flags) -> Curve:
    times, events, at_risk = risk_table(time, event)
    return Curve(times, np.cumprod(1 - events / at_risk, dtype=np.float64), 1.0)


def greenwood_band(time: Floats, event: Flags, repeats: float = 1) -> tuple[Curve, Curve]:
    """Kaplan-Meier's 95% intervals, on the log-log scale. Each patient stands `repeats` times."""
    times, events, at_risk = risk_table(time, event)
    survival = np.cumprod(1 - events / at_risk)
    variance = repeats * np.cumsum(events / at_risk / np.maximum(at_risk - events, 1e-9))
    inside = (survival > 0) & (survival < 1)
    log_survival = np.log(np.where(inside, survival, 0.5))
    power = np.exp(np.where(inside, Z95 * np.sqrt(variance) / -log_survival, 0).clip(max=30))
    return Curve(times, survival**power, 1.0), Curve(times, survival ** (1 / power), 1.0)


def risk_by(horizon: float, time: Floats, event: Flags, repeats: float = 1) -> Interval:
    """The share with an event by then. Undefined if everyone left was censored earlier."""
    at = np.array([horizon])
    [survival] = kaplan_meier(time, event).at(at)
    if time.max() < horizon and survival > 0:
        return UNDEFINED
    if survival in (0, 1):  # Greenwood's variance is 0 here, so it is Wilson's interval
        margin = Z95**2 / (Z95**2 + max((event | (time >= horizon)).sum() / repeats, 1))
        return Interval(0.0, 0.0, margin) if survival else Interval(1.0, 1 - margin, 1.0)
    low, high = (float(curve.at(at)[0]) for curve in greenwood_band(time, event, repeats))
    return Interval(float(1 - survival), 1 - high, 1 - low)


def status_at(horizon: float, time: Floats, event: Flags) -> tuple[Ints, Floats]:
    """Who had an event by then, and weights by which they and the others stand for the censored."""
    case = event & (time <= horizon)
    curve = censoring_survival(time, event)
    uncensored = np.where(case, curve.just_before(time), curve.at(np.array([horizon])))
    known = (case | (time > horizon)) & (uncensored > 0)
    return case.astype(np.int64), np.divide(1, uncensored, out=np.zeros(len(time)), where=known)


def censoring_survival(time: Floats, event: Flags) -> Curve:
    """G, the chance of not yet being censored, for IPCW.

    At a tied time events come first, so an event at T is weighted by G just before T.
    """
    times, events, at_risk = risk_table(time, event)
    censored = risk_table(time, ~event)[1]
    return Curve(
        times, np.cumprod(1 - censored / np.maximum(at_risk - events, 1), dtype=np.float64), 1.0
    )


def log_rank_p(time: Floats, event: Flags, group: Ints, sites: Ints | None = None) -> float:
    """The p-value for equal hazards in the groups, within sites. NaN if there is one group."""
    members = (group == np.unique(group)[1:, None]).astype(np.float64)
    if not len(members):
        return np.nan
    sites = np.zeros_like(group) if sites is None else sites
    excess, covariance = np.zeros(len(members)), np.zeros((len(members), len(members)))
    for rows in (sites == site for site in np.unique(sites)):
        follow_up = time[rows], event[rows]
        _, events, at_risk = risk_table(*follow_up)
        shares = np.array([risk_table(*follow_up, member[rows])[2] for member in members]) / at_risk
        spread = events * (at_risk - events) / np.maximum(at_risk - 1, 1)
        excess += members[:, rows] @ event[rows] - shares @ events
        covariance += np.diag(shares @ spread) - (shares * spread) @ shares.T
    return float(chdtrc(len(members), excess @ np.linalg.pinv(covariance) @ excess))
