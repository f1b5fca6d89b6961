"""Time to an event, modelled by Cox's proportional hazards and scored by Harrell's C."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from raysel.arrays import Flags, Floats, Ints, Singles
from raysel.data.dataset import Dataset
from raysel.errors import InputError
from raysel.kernels import cox
from raysel.metrics.auc import score_interval
from raysel.metrics.concordance import Pairs
from raysel.metrics.interval import Z95, Interval
from raysel.metrics.regression import Cox
from raysel.metrics.survival import Curve, censoring_survival, kaplan_meier, risk_by, status_at
from raysel.outcomes.base import OPPOSED_Z, Descent, Link, Outcome, Penalties
from raysel.outcomes.baselines import pulled
from raysel.outcomes.classes.outcome import LEAST_SLOPE
from raysel.outcomes.regression import CoxRegression, Regression
from raysel.outcomes.risk import HasRisk

UNO_QUANTILE = 0.9  # of the event times; later events have too few patients left to weigh them
LEVEL_STEPS = 20
PRIOR_EVENTS = 3  # with this many, a site's own course of hazard counts half


@dataclass(frozen=True)
class Hazard(Link):
    slope: float  # the risk, a log relative hazard, is this times the decision
    event_times: Floats
    cumulative_hazard: Floats  # at a risk of 0
    last_follow_up: float
    median_risk: float  # of the development cohort
    times: Floats  # at which survival is predicted
    site_hazards: Floats = field(default_factory=lambda: np.empty(0))  # sites x event times

    is_cross_fitted = True

    def hazards(self, times: Floats) -> Floats:
        """The cumulative hazard at a risk of 0: a row for each site, and last for a new one."""
        curves = [*self.site_hazards, self.cumulative_hazard]
        return np.array([Curve(self.event_times, curve, 0.0).at(times) for curve in curves])

    def survival(self, decisions: Floats, sites: Ints, times: Floats) -> Floats:
        """Rows x times."""
        baseline = self.hazards(times).take(sites, axis=0, mode="clip")
        return np.asarray(np.exp(-np.exp((self.slope * decisions[:, :1]).clip(max=200)) * baseline))

    def expected(self, decisions: Floats, sites: Ints, horizon: float | None) -> Floats:
        """The risk of an event by the horizon."""
        return 1 - self.survival(decisions, sites, np.array([horizon]))[:, 0]

    def columns(self, decisions: Floats, sites: Ints, classes: Sequence[str]) -> dict[str, Any]:
        risks = self.slope * decisions[:, 0]
        shares = zip(self.times, self.survival(decisions, sites, self.times).T, strict=True)
        groups = np.where(risks > self.median_risk, "high", "low")
        survival = {f"survival_{time:.10g}": share for time, share in shares}
        return {"risk": risks, "risk_group": groups} | survival

    def scale(self, classes: Sequence[str], target: str) -> list[tuple[str, float, float]]:
        return [("log relative hazard", self.slope, 0.0)]

    def at_times(self, times: Sequence[float]) -> Self:
        check_times(times, self.last_follow_up)
        return replace(self, times=np.array(times, dtype=np.float64))


def check_times(times: Sequence[float], last_follow_up: float) -> None:
    if max(times) > last_follow_up:
        raise InputError(
            f"Survival at {max(times):g} is unknown: follow-up ends at {last_follow_up:g}. "
            "Give --times in the units of the time column."
        )


@dataclass(frozen=True, eq=False)
class Survival(Outcome, HasRisk):
    event: Flags = field(kw_only=True)
    times: tuple[float, ...] = field(default=(), kw_only=True)  # for predictions, in order
    censoring_survival: Floats | None = field(default=None, kw_only=True)  # G(T-), for IPCW
    last_weighted: float = field(default=np.inf, kw_only=True)  # Uno's C stops here

    kind = "survival"
    wording = "survival outcomes"
    recorded_as = "test_times"
    metric, metric_name = "c_index", "C index"
    link = Hazard
    shrinkage = 150
    feature_cost = 0.002
    halves = ("longer without event", "earlier event")
    detail_names: ClassVar[dict[str, str]] = {
        "uno_c": "Uno's C",
        "time_auc": "Time-dependent AUC",
    }

    @classmethod
    def of(cls, dataset: Dataset, sites: Ints, times: Sequence[float] = ()) -> Self:
        assert dataset.event is not None
        time, event = dataset.y, dataset.event
        if not times:  # the quartiles of the event times, as round numbers
            quartiles = np.quantile(time[event], (0.25, 0.5, 0.75))
            times = [min(float(f"{quartile:.2g}"), time.max()) for quartile in quartiles]
        check_times(times, time.max())
        return cls(time, sites, event=event, times=tuple(sorted(set(times))))

    @property
    def horizon(self) -> float:
        """The time of the time-dependent AUC and of calibration."""
        return self.times[len(self.times) // 2]

    @property
    def median_follow_up(self) -> float:
        """By the reverse Kaplan-Meier method. It is one patient's time, so it is rounded."""
        curve = kaplan_meier(self.y, ~self.event)
        reached = curve.times[curve.values <= 0.5]
        return float(f"{reached[0]:.2g}") if len(reached) else math.nan

    def status(self) -> tuple[Ints, Floats]:
        return status_at(self.horizon, self.y, self.event)

    def observed_risk(self, patients: float) -> Interval:
        return risk_by(self.horizon, self.y, self.event, len(self) / patients)

    def label_names(self, classes: Sequence[str]) -> Sequence[str]:
        return "Censored", "Event"

    def regression(self, groups: Ints) -> Regression:
        return CoxRegression(Cox(self.y, self.event, self.sites), groups)

    def held_out(self, train: Ints, test: Ints) -> Self:
        time, event = self.y[train], self.event[train]
        last = float(np.quantile(time[event], UNO_QUANTILE)) if event.any() else np.inf
        uncensored = censoring_survival(time, event).just_before(self.y[test])
        return replace(self.take(test), censoring_survival=uncensored, last_weighted=last)

    @property
    def labels(self) -> Ints:
        return self.event.astype(np.int64)

    @property
    def can_train(self) -> bool:
        return bool(self.pairs.count)

    def as_target(self) -> Any:
        target = np.empty(len(self), [("event", bool), ("time", float)])
        target["event"], target["time"] = self.event, self.y
        return target

    def recorded(self) -> dict[str, Any]:
        return {self.recorded_as: self.y, "test_events": self.event}

    def events(self, groups: Ints) -> int:
        return len(np.unique(groups[self.event]))

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs(self.y, self.event, self.sites)

    @cached_property
    def risk_sets(self) -> Ints:
        order = np.lexsort((self.y, self.sites))
        new_site = np.diff(self.sites[order], prepend=-1) != 0
        new_time = new_site | (np.diff(self.y[order], prepend=-1) != 0)
        return np.array([order, self.event[order], new_time, new_site], dtype=np.int64)

    @cached_property
    def _fitted(self) -> Floats:
        return np.zeros(len(self)) if self.offset is None else self.offset[:, 0].copy()

    @cached_property
    def _martingales(self) -> Floats:
        """Each row's expected events, and its events less those."""
        both = np.empty((2, len(self)))
        cox.martingales(self.risk_sets, self._fitted, np.ones(len(self)), *both)
        return both

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray(self._martingales[1][:, None] / max(self.event.mean(), 1e-9))

    def risk_set_means(self, Z: Floats) -> Floats:
        """For each event, in order of site and time."""
        means = np.empty((np.count_nonzero(self.event), Z.shape[1]))
        cox.risk_set_means(self.risk_sets, np.ascontiguousarray(Z), self._fitted, means)
        return means

    def information(self, Z: Floats) -> Floats:
        """The likelihood's curvature, at the offset."""
        means = self.risk_set_means(Z)
        return np.asarray((Z.T * self._martingales[0]) @ Z - means.T @ means)

    def linear_fits(self, Z: Floats, penalties: Floats, subsets: Ints, signed: int) -> Floats:
        weights = np.zeros((len(subsets), Z.shape[1]))
        at_zero = self.information(Z), self._martingales[1] @ Z
        cox.signed_cox_fits(
            self.risk_sets, Z.T.copy(), *at_zero, penalties, subsets, signed, OPPOSED_Z**2, weights
        )
        return weights[:, :, None]

    def intercepts(self, decisions: Floats) -> Floats:
        return np.asarray(-decisions.mean(axis=1))

    def association(self, Z: Floats) -> Floats:
        """The chi-square of each column's Cox score test."""
        expected, residuals = self._martingales
        means = self.risk_set_means(Z)
        variances = np.einsum("i,ij,ij->j", expected, Z, Z) - np.einsum("ij,ij->j", means, means)
        return np.asarray((residuals @ Z) ** 2 / np.maximum(variances, 1e-9))

    def start_descent(self, masks: Floats, column: int) -> tuple[Floats, Floats]:
        residuals, expected = np.empty(masks.shape), np.empty(len(self))
        for mask, fold_residuals in zip(masks, residuals, strict=True):
            cox.martingales(self.risk_sets, self._fitted, mask, expected, fold_residuals)
        return residuals, np.tile(self._fitted, (len(masks), 1))

    def descend(
        self, features: Singles, masks: Floats, gradients: Singles, step: Penalties, state: Descent
    ) -> None:
        cox.descend_cox(self.risk_sets, features, masks, gradients, *step, *state)

    def held_out_loss(self, masks: Floats, state: Descent) -> float:
        """Verweij and van Houwelingen's: what the rows left out add to the likelihood."""
        everyone = np.ones(len(self))
        return sum(
            cox.log_likelihood(self.risk_sets, fitted, mask)
            - cox.log_likelihood(self.risk_sets, fitted, everyone)
            for mask, fitted in zip(masks, state.fitted, strict=True)
        )

    def fit_link(self, decisions: Floats, held_out: Outcome, held_out_decisions: Floats) -> Link:
        cox = Cox(held_out.y, held_out.labels > 0, held_out.sites)
        slope = cox.fit(held_out_decisions, np.arange(len(held_out))).coefficients[0]
        slope = max(float(slope), LEAST_SLOPE)
        risks, times = slope * decisions[:, 0], np.unique(self.y[self.event])
        hazard = Cox(self.y, self.event, 0 * self.sites).hazard_jumps(risks, times).cumsum()
        last, median = float(self.y.max()), float(np.median(risks))
        link = Hazard(slope, times, hazard, last, median, np.array(self.times))
        return self._with_site_hazards(link, risks) if self.sites.any() else link

    def _with_site_hazards(self, link: Hazard, risks: Floats) -> Hazard:
        """A site's level goes into its rows' risk. The course of its hazard is its own too."""
        everyone, times = Cox(self.y, self.event, 0 * self.sites), link.event_times
        levels, observed = np.zeros(self.sites.max() + 1), self._martingales_at(risks)
        wanted = pulled(observed.sum(axis=0)[:, None], observed[0][:, None], self.sites)[:, 0]
        for _ in range(LEVEL_STEPS):
            expected = np.bincount(self.sites, self._martingales_at(risks + levels[self.sites])[0])
            levels += np.log((wanted + 1e-3) / (expected + 1e-3))
            levels -= levels[self.sites].mean()
        risks = risks + levels[self.sites]
        jumps = np.tile(everyone.hazard_jumps(risks, times), (len(levels), 1))
        for site in np.unique(self.sites[self.event]):
            rows = self.sites == site
            time, event = self.y[rows], self.event[rows]
            site_jumps = Cox(time, event, 0 * self.sites[rows]).hazard_jumps(risks[rows], times)
            # Past the end of its follow-up, a site has only the others' course to go by.
            trust = (times <= time.max()) * event.sum() / (event.sum() + PRIOR_EVENTS)
            jumps[site] += trust * (site_jumps - jumps[site])
        return replace(
            link,
            median_risk=float(np.median(risks)),
            site_hazards=jumps.cumsum(axis=1),
            baselines=levels[:, None] / link.slope,
        )

    def _martingales_at(self, risks: Floats) -> Floats:
        return replace(self.pooled(), offset=risks[:, None])._martingales

    @property
    def information_rows(self) -> float:
        return int(self.event.sum())

    @property
    def weight(self) -> float:
        return self.pairs.count

    def scores(self, decisions: Floats) -> tuple[Floats, Floats]:
        return self.pairs.concordance(decisions[:, :, 0])

    def details(self, decisions: Floats) -> dict[str, Floats]:
        uncensored = self.censoring_survival
        if uncensored is None:
            uncensored = censoring_survival(self.y, self.event).just_before(self.y)
        weights = np.divide(1, uncensored, out=np.zeros(len(self)), where=uncensored > 0)
        uno = Pairs(self.y, self.event, self.sites, weights**2 * (self.y < self.last_weighted))
        # Cases come after those censored early, who pair with no one, and before the controls.
        case, control = self.event & (self.y <= self.horizon), self.y > self.horizon
        at_horizon = Pairs(case + 2.0 * control, case, self.sites, weights)
        return {
            "uno_c": uno.concordance(decisions[:, :, 0])[0],
            "time_auc": at_horizon.concordance(decisions[:, :, 0])[0],
        }

    def evidence(self, values: Floats, groups: Ints) -> Floats:
        return (values - self.chance) / self.pairs.chance_error(groups)

    def interval(
        self, value: float, variance: float, groups: Ints, quantile: float = Z95
    ) -> Interval:
        # Two equal groups of the size whose AUC varies by chance as this C does.
        size = max(round(1 / (6 * self.pairs.chance_error(groups) ** 2)), 1)
        return score_interval(value, (size, size), variance, quantile)
