"""What a result says about hospitals and scanners."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import fdtrc

from raysel.metrics.interval import UNDEFINED, Interval
from raysel.metrics.trials import Averaging
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import Unit, UnitKind
from raysel.study.result.stored import SiteMarks, SiteResult
from raysel.study.scheduler import Runner
from raysel.study.trials.scoreboard import Track

MARK_TRIALS = 4


def about_sites(runner: Runner, best: Track, luck: float) -> dict[str, Any]:
    trials = runner.plan.trials
    if runner.plan.dataset.sites is None:
        return {}
    sites, overall = _left_out(runner, best)
    pooled = trials.interval(trials.values(best.decisions, pooled=True), luck, pooled=True)
    return {"pooled": pooled, "sites": sites, "new_site": overall, "site_marks": _marks(runner)}


def _left_out(runner: Runner, best: Track) -> tuple[list[SiteResult], Interval]:
    """The winner on each site when fitted without it, and on all, weighed as in a trial."""
    splitter, names = runner.plan.problem.splitter, runner.plan.site_names
    units = [Unit("site", 0, number, best.method, best.choice) for number in range(len(names))]
    done = runner.succeeded("sites", units)
    results, weights = [], np.zeros(len(names))
    for unit, name in zip(units, names, strict=True):
        split = splitter.without(splitter.outcome.sites == unit.number)
        outcome, groups = splitter.outcome.take(split.test), splitter.groups[split.test]
        figures: dict[str, Any] = {"performance": UNDEFINED}
        if unit in done and len(outcome):
            [decisions] = done[unit].decisions
            figures["performance"] = outcome.measured(decisions, groups)
            if not np.isnan(figures["performance"].value):
                weights[unit.number] = outcome.weight
            if outcome.precise:
                errors = decisions[:, 0] - outcome.y
                figures |= {"error": np.abs(errors).mean(), "offset": errors.mean()}
        positive = len(np.unique(groups[outcome.labels == 1])) if outcome.width == 1 else 0
        results.append(
            SiteResult(site=name, n_samples=len(outcome), n_positive=positive, **figures)
        )
    if not weights.any():
        return results, UNDEFINED
    # Sites are few, so the interval follows their number and their spread.
    averaging = Averaging(weights / weights.sum(), 0)
    values = np.array([result.performance.value for result in results])
    mean, variance = float(averaging.mean(values)), averaging.variance(values)
    outcome, groups = runner.plan.trials.tested
    return results, outcome.interval(mean, variance, groups, averaging.quantile)


def _marks(runner: Runner) -> SiteMarks:
    def mean_over_trials(kind: UnitKind) -> float:
        units = [Unit(kind, 0, trial) for trial in range(MARK_TRIALS)]
        done = runner.succeeded("site marks", units, tries=False)
        values = [done[unit] for unit in units if unit in done]
        return float(np.mean(values)) if values else np.nan

    harmonized = runner.plan.problem.preparation.harmonize
    before = mean_over_trials("site marks")
    after = mean_over_trials("site marks left") if harmonized else np.nan
    return SiteMarks(before=before, after=after)


def site_bound_checks(plan: Plan) -> Iterator[str]:
    """For a clinical or adjusting column that only the site decides."""
    if plan.dataset.sites is None:
        return
    inputs, columns = (
        plan.problem.inputs,
        list(map(plan.dataset.encoding.column_of, plan.covariate_names)),
    )
    varies = set()
    for site in range(len(plan.site_names)):
        own = inputs.covariates[inputs.sites == site]
        differ = np.fmax.reduce(own, axis=0) > np.fmin.reduce(own, axis=0)
        varies |= {columns[at] for at in np.flatnonzero(differ)}
    for column in dict.fromkeys(columns):
        if column not in varies:
            yield (
                f"{column} is the same for all patients of a site. Patients are compared within "
                "sites, so its effect cannot be measured, and it predicts nothing here."
            )


def suspected_site_checks(plan: Plan) -> Iterator[str]:
    """For a column that names a centre, though no site was given: does the outcome follow it?"""
    splitter = plan.problem.splitter
    rows = splitter.patients.first_row
    residuals = splitter.outcome.take(rows).residuals
    for column, values in plan.dataset.suspected_sites.items():
        codes = np.unique(np.array(values)[rows], return_inverse=True)[1]
        count = int(codes.max()) + 1
        if not 1 < count < len(rows):
            continue
        sums = np.array([np.bincount(codes, own) for own in residuals.T])
        between = (sums**2 / np.bincount(codes)).sum(axis=1)
        within = np.maximum((residuals**2).sum(axis=0) - between, 1e-300)
        ratios = between / (count - 1) / (within / (len(rows) - count))
        p = min(float(fdtrc(count - 1, len(rows) - count, ratios).min()) * len(ratios), 1)
        if p < 0.05:
            yield (
                f"The outcome follows {column!r} (p = {p:.2g}), so features may predict it only by "
                f"marking the site. Run again with --site {column} to compare patients within one."
            )
        else:
            yield (
                f"The outcome does not clearly follow {column!r} (p = {p:.2g}), which names a "
                f"site. --site {column} compares patients within one."
            )
