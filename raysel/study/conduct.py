"""A study from its plan to its result."""

import math
import platform
from functools import cache
from importlib.metadata import version
from statistics import fmean
from typing import Any

import numpy as np

from raysel import __version__
from raysel.metrics.auc import delong
from raysel.metrics.interval import UNDEFINED, Interval
from raysel.metrics.optimism import corrected_auc, winner
from raysel.metrics.stability import stability
from raysel.study import signature
from raysel.study.plan import Plan
from raysel.study.ranks import Ranks
from raysel.study.records import Records, Track
from raysel.study.result import PathStep, Result, SiteResult
from raysel.study.runner import Runner
from raysel.study.splits import HEADLINE
from raysel.study.summary import frequencies, summarize
from raysel.study.work import Final, selection_matrix

BOOTSTRAP_DRAWS = 300
SHUFFLES, TRIALS_A_SHUFFLE = 5, 6


def conduct(runner: Runner) -> Result:
    plan = runner.plan
    methods = range(len(plan.problem.candidates))
    families = [[("trial", 0, t, m) for m in methods] for t in range(plan.settings.trials)]
    records = Records(plan, runner.run("trials", families))
    refitted = _refit_winner(runner, records)
    ranks = Ranks(plan.dataset, plan.problem.gaps)
    summary = summarize(records, ranks)
    auc = _headline(records)
    permutation_p = _permutation_p(runner, records)
    about_winner: dict[str, Any] = {"best": None, "stability": UNDEFINED}
    if refitted:
        by_name = {track.name: track for track in records.complete}
        ranking = [by_name[name] for name in summary["method"] if name in by_name]
        about_winner = _about_winner(runner, records, ranks, ranking, *refitted)
    # Too few permutations cannot reach 0.05, and then say nothing either way.
    refuted = plan.settings.permutations >= 19 and (permutation_p or 0) > 0.05
    return Result(
        auc=auc,
        signal=bool(refitted and auc.low > 0.5 and not refuted),
        permutation_p=permutation_p,
        summary=summary,
        frequencies=frequencies(records),
        records=records.table(),
        train_rows=fmean(len(split.train) for split in records.splits),
        test_rows=fmean(len(split.test) for split in records.splits),
        **about_winner,
        **_about_input(plan),
    )


def _leader(contenders: list[Track]) -> Track:
    aucs = np.array([track.aucs.mean() for track in contenders])
    return contenders[int(winner(aucs, np.array([t.stability.value for t in contenders])))]


def _refit_winner(runner: Runner, records: Records) -> tuple[Track, Final] | None:
    while records.contenders and (best := _leader(records.contenders)).aucs.mean() >= 0.5:
        outcome = runner.refit(best.number)
        if outcome.status == "ok":
            return best, outcome.value
        best.failure = outcome
    return None


def _headline(records: Records) -> Interval:
    tracks = list({track.choices: track for track in records.contenders}.values())
    if not tracks:
        return UNDEFINED
    splitter = records.plan.problem.splitter
    negative, mixed, positive = map(len, splitter.patients.strata)
    return corrected_auc(
        [track.decisions for track in tracks],
        np.array([track.aucs for track in tracks]),
        np.array([track.stability.value for track in tracks]),
        records.tested,
        splitter.y,
        splitter.patients.bootstrap(splitter.random(HEADLINE), BOOTSTRAP_DRAWS),
        (negative + mixed, positive + mixed),
    )


def _permutation_p(runner: Runner, records: Records) -> float | None:
    """The share of whole studies on shuffled labels whose winner does at least as well."""
    settings, contenders = records.plan.settings, records.contenders
    if not settings.permutations or not contenders:
        return None
    methods = tuple(track.number for track in contenders)
    shuffles = range(1, settings.permutations + 1)
    units = [[("permutation", shuffle, settings.trials, methods)] for shuffle in shuffles]
    observed = _leader(contenders).aucs.mean() - 1e-12
    outcomes = runner.run("permutations", units, tries=False).values()
    as_good = sum(outcome.status != "ok" or outcome.value >= observed for outcome in outcomes)
    return float((1 + as_good) / (1 + settings.permutations))


def _about_winner(
    runner: Runner, records: Records, ranks: Ranks, ranking: list[Track], best: Track, final: Final
) -> dict[str, Any]:
    names, model = ranks.dataset.features, signature.frozen(final, best, records)
    return {
        "best": best.name,
        "features": list(model.features),
        "model": model,
        "stability": best.stability,
        "shuffled_stability": _shuffled_stability(runner, best),
        "signature": list(signature.described(final.scaling.columns, best, ranks)),
        "comparisons": signature.comparisons(best, ranking, records.test_ratio),
        "regions": signature.ranked_parts(best, ranks, 0),
        "genes": signature.ranked_parts(best, ranks, 1),
        "sites": _sites(runner, best),
        "path": [
            PathStep(stage=s.stage, features=[names[c] for c in s.columns], inner_score=s.score)
            for s in final.path
        ],
    }


def _shuffled_stability(runner: Runner, best: Track) -> float:
    """Trials within one shuffle overlap as the real ones do, which is what looks like stability."""
    if math.isnan(best.stability.value):
        return math.nan
    trials = len(best.tries)
    shuffles = range(1, min(SHUFFLES, -(-trials // TRIALS_A_SHUFFLE)) + 1)
    within = range(min(trials, TRIALS_A_SHUFFLE))
    units = [[("trial", shuffle, trial, best.number) for trial in within] for shuffle in shuffles]
    outcomes = runner.run("shuffled labels", [[unit] for own in units for unit in own])
    values = []
    for own in units:
        if all(unit in outcomes and outcomes[unit].status == "ok" for unit in own):
            chosen, _ = selection_matrix([outcomes[unit].value for unit in own])
            values.append(stability(chosen, best.d).value)
    return float(np.mean(values)) if values else math.nan


def _sites(runner: Runner, best: Track) -> list[SiteResult]:
    data, codes = runner.plan.dataset, runner.plan.problem.sites
    if data.sites is None:
        return []
    names = np.unique(data.sites).tolist()
    units = [("site", 0, number, best.number) for number in range(len(names))]
    outcomes = runner.run("sites", [[unit] for unit in units])
    results = []
    for unit, name in zip(units, names, strict=True):
        y, groups = data.y[codes == unit[2]], data.groups[codes == unit[2]]
        done = unit in outcomes and outcomes[unit].status == "ok"
        auc = delong(outcomes[unit].value.decisions, y, groups) if done else UNDEFINED
        results.append(SiteResult(site=name, n_samples=len(y), n_positive=y.sum(), auc=auc))
    return results


def _about_input(plan: Plan) -> dict[str, Any]:
    data = plan.dataset
    return {
        "name": plan.name,
        "n_samples": len(data.y),
        "n_patients": plan.problem.splitter.patients.count,
        "events": plan.problem.splitter.patients.in_smaller_class(),
        "n_features": len(data.features),
        "target": data.target,
        "classes": dict(zip(data.classes, np.bincount(data.y).tolist(), strict=True)),
        "positive": data.classes[1],
        "columns_read": data.columns_read,
        "set_aside": dict(data.set_aside),
        "missing_values": int(np.isnan(data.X[:, plan.problem.gaps]).sum()),
        "notes": list(data.notes),
        "configuration": plan.configuration,
        "data_hash": plan.data_hash,
        "versions": _versions(),
    }


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "scikit-learn")}
    return {"raysel": __version__, "python": platform.python_version()} | libraries
