"""What a result says about hospitals and scanners."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from raysel.metrics.interval import UNDEFINED, Interval
from raysel.metrics.trials import Averaging
from raysel.study.orders import WorkOrder, singly
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import Unit, UnitKind
from raysel.study.result.entries import SiteMarks, SiteResult
from raysel.study.result.sections import SiteFigures
from raysel.study.trials.scoreboard import ScoredMethod

MARK_TRIALS = 4


def orders(plan: Plan, best: ScoredMethod) -> list[WorkOrder]:
    if plan.dataset.sites is None:
        return []
    marks = _mark_units("site marks")
    if plan.problem.preparation.harmonize:
        marks += _mark_units("site marks left")
    return [singly("sites", _site_units(plan, best)), singly("site marks", marks, are_tries=False)]


def section(
    plan: Plan, best: ScoredMethod, optimism: float, values: Mapping[Unit, Any]
) -> SiteFigures:
    if plan.dataset.sites is None:
        return SiteFigures()
    trials, (sites, overall) = plan.trials, _left_out(plan, best, values)
    return SiteFigures(
        pooled=trials.interval(trials.values(best.decisions, pooled=True), optimism, pooled=True),
        sites=sites,
        new_site=overall,
        site_marks=SiteMarks(
            before=_mean_mark("site marks", values), after=_mean_mark("site marks left", values)
        ),
    )


def _site_units(plan: Plan, best: ScoredMethod) -> list[Unit]:
    return [Unit("site", 0, site, best.method, best.choice) for site in range(len(plan.site_names))]


def _mark_units(kind: UnitKind) -> list[Unit]:
    return [Unit(kind, 0, trial) for trial in range(MARK_TRIALS)]


def _left_out(
    plan: Plan, best: ScoredMethod, values: Mapping[Unit, Any]
) -> tuple[list[SiteResult], Interval]:
    """The winner on each site when fitted without it, and on all, weighed as in a trial."""
    splitter, names = plan.problem.splitter, plan.site_names
    results, weights = [], np.zeros(len(names))
    for unit, name in zip(_site_units(plan, best), names, strict=True):
        split = splitter.without(splitter.outcome.sites == unit.number)
        outcome, groups = splitter.outcome.take(split.test), splitter.groups[split.test]
        performance, error, offset = UNDEFINED, math.nan, math.nan
        if unit in values and len(outcome):
            [decisions] = values[unit].decisions
            performance = outcome.measured(decisions, groups)
            error, offset = outcome.error_and_offset(decisions)
            weights[unit.number] = 0 if math.isnan(performance.value) else outcome.weight
        results.append(
            SiteResult(
                site=name,
                n_samples=len(outcome),
                n_positive=outcome.positive_patients(groups),
                performance=performance,
                error=error,
                offset=offset,
            )
        )
    if not weights.any():
        return results, UNDEFINED
    # Sites are few, so the interval follows their number and their spread.
    averaging = Averaging(weights / weights.sum(), 0)
    performances = np.array([result.performance.value for result in results])
    mean, variance = float(averaging.mean(performances)), averaging.variance(performances)
    outcome, groups = plan.trials.tested
    return results, outcome.interval(mean, variance, groups, averaging.quantile)


def _mean_mark(kind: UnitKind, values: Mapping[Unit, Any]) -> float:
    marks = [values[unit] for unit in _mark_units(kind) if unit in values]
    return float(np.mean(marks)) if marks else math.nan
