"""Kaplan-Meier curves and the log-rank test."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from raysel.arrays import Flags, Floats, Ints


class Curve(NamedTuple):
    """A step function, which is `start` before its first time."""

    times: Floats
    values: Floats
    start: float

    def at(self, times: Floats) -> Floats:
        places = np.searchsorted(self.times, times, side="right")
        return np.asarray(np.append(self.start, self.values)[places])


def risk_table(
    time: Floats, event: Flags, hazards: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """The distinct times, the events at each, and the rows (or their `hazards`) at risk then."""
    times, place = np.unique(time, return_inverse=True)
    at_risk = np.bincount(place, hazards)[::-1].cumsum()[::-1]
    return times, np.bincount(place, event).astype(np.float64), at_risk.astype(np.float64)


def kaplan_meier(time: Floats, event: Flags) -> Curve:
    times, events, at_risk = risk_table(time, event)
    return Curve(times, np.cumprod(1 - events / at_risk, dtype=np.float64), 1.0)


def still_followed(time: Floats, event: Flags) -> Curve:
    """The chance of not yet being censored. At a tied time, events come first."""
    times, events, at_risk = risk_table(time, event)
    censored = risk_table(time, ~event)[1]
    return Curve(
        times, np.cumprod(1 - censored / np.maximum(at_risk - events, 1), dtype=np.float64), 1.0
    )


def breslow_hazard(time: Floats, event: Flags, risks: Floats) -> Curve:
    """The cumulative hazard of a patient whose log relative hazard is 0."""
    times, events, at_risk = risk_table(time, event, np.exp(risks))
    return Curve(times[events > 0], np.cumsum(events / at_risk)[events > 0], 0.0)


def log_rank_p(time: Floats, event: Flags, group: Ints) -> float:
    """The p-value for equal hazards in the groups. NaN if there is one group."""
    members = [(group == number).astype(np.float64) for number in np.unique(group)[1:]]
    if not members:
        return np.nan
    _, events, at_risk = risk_table(time, event)
    shares = np.array([risk_table(time, event, member)[2] for member in members]) / at_risk
    excess = np.array(members) @ event - shares @ events
    spread = events * (at_risk - events) / np.maximum(at_risk - 1, 1)
    covariance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    return float(chdtrc(len(members), excess @ np.linalg.pinv(covariance) @ excess))
