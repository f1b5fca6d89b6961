"""A study from its plan to its result."""

import math
import platform
import time
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from raysel import __version__
from raysel.metrics.interval import UNDEFINED
from raysel.metrics.stability import stability
from raysel.preprocessing.scaling import NO_COLUMNS
from raysel.study import signature
from raysel.study.added_value import about_added_value
from raysel.study.comparisons import comparisons, sizes
from raysel.study.confirmation import ERROR_RATE, feature_p_values
from raysel.study.effects import about_effects
from raysel.study.fold import FinalFit
from raysel.study.headline import headline
from raysel.study.plan import Plan
from raysel.study.problem import Unit
from raysel.study.ranks import Ranks
from raysel.study.records import Records
from raysel.study.result import PathStep, StoredResult
from raysel.study.rules import RULES
from raysel.study.runner import Runner
from raysel.study.scoreboard import Track, selection_matrix
from raysel.study.sites import about_sites, site_bound_checks, suspected_site_checks
from raysel.study.summary import frequencies, summarize

SHUFFLES, TRIALS_A_SHUFFLE = 5, 6
PERMUTATION_TRIALS = 20  # for the real outcome too, so the test stays exact
FEWEST_TO_REFUTE = 19  # fewer permutations cannot reach 0.05, and say nothing either way


def run_study(runner: Runner) -> StoredResult:
    plan, started = runner.plan, time.monotonic()
    methods, trials = range(len(plan.problem.candidates)), range(len(plan.trials))
    families = [[Unit("trial", 0, trial, method) for method in methods] for trial in trials]
    records = Records(plan, runner.run("trials", families))
    best, final = _refit_winner(runner, records)
    ranks, permutation_p = Ranks(plan), _permutation_p(runner, records)
    found: dict[str, Any] = {"best": None, "performance": UNDEFINED, "stability": UNDEFINED}
    found |= {"signal": False, "permutation_p": permutation_p}
    if best:
        performance, luck, steadiness = headline(records, best, final)
        found["performance"] = performance
    if best and final:
        refuted = plan.settings.permutations >= FEWEST_TO_REFUTE and (permutation_p or 0) > 0.05
        signal = performance.low > plan.problem.splitter.outcome.chance and not refuted
        found |= {"signal": signal, "stability": steadiness}
        found |= _about_winner(runner, records, ranks, best, final, signal)
        found |= about_sites(runner, best, luck) | about_added_value(runner, records, best, luck)
    columns = final.recipe.columns if final else NO_COLUMNS
    return StoredResult(
        cohort=signature.cohort_description(plan, columns),
        summary=summarize(records, ranks, best if final else None),
        frequencies=frequencies(records),
        records=records.table(),
        **found,
        **_about_input(plan),
        seconds=time.monotonic() - started,
    )


def _refit_winner(runner: Runner, records: Records) -> tuple[Track | None, FinalFit | None]:
    """The rule's choice, and its fit to all rows unless the rule excludes even that."""
    rule, chance = RULES[runner.plan.problem.rule], records.trials.splitter.outcome.chance
    while records.contenders:
        best = records.board.winner(records.contenders)
        if rule.excludes_below_chance and best.mean < chance:
            return best, None
        refitted = runner.refit(best.method, best.choice)
        if refitted.status == "ok":
            return best, refitted.value
        records.failures[best.method] = refitted
    return None, None


def _permutation_p(runner: Runner, records: Records) -> float | None:
    """The share of short studies on shuffled outcomes whose winner does at least as well."""
    count = runner.plan.settings.permutations
    if not count or not records.contenders:
        return None
    methods = tuple(dict.fromkeys(track.method for track in records.contenders))
    trials = min(len(records.trials), PERMUTATION_TRIALS)
    units = [Unit("permutation", shuffle, trials, among=methods) for shuffle in range(count + 1)]
    done = runner.succeeded("permutations", units, tries=False)
    real, *shuffled = (done.get(unit, math.nan) for unit in units)
    as_good = sum(not value < real - 1e-12 for value in shuffled)  # a failure counts against us
    return float((1 + as_good) / (1 + count))


def _about_winner(
    runner: Runner, records: Records, ranks: Ranks, best: Track, final: FinalFit, signal: bool
) -> dict[str, Any]:
    plan = runner.plan
    names, model = plan.dataset.features, signature.frozen(final, best, plan)
    p_values = feature_p_values(plan.problem)
    described = list(signature.described(final.recipe.columns, best, ranks, p_values))
    papers = records.board.winner(records.contenders, RULES["product"])
    return {
        "best": best.name,
        "paper_pick": papers.name if papers.mean >= plan.problem.splitter.outcome.chance else None,
        "features": list(model.features),
        "confirmed": [own.name for own in described if signal and own.adjusted_p <= ERROR_RATE],
        "model": model,
        "shuffled_stability": _shuffled_stability(runner, best),
        "signature": described,
        "signature_groups": signature.outcome_groups(plan)[1],
        **about_effects(plan, final, model),
        "sizes": sizes(best, records),
        "comparisons": comparisons(best, records),
        "regions": signature.ranked_parts(best, ranks, 0),
        "genes": signature.ranked_parts(best, ranks, 1),
        "path": [
            PathStep(stage=s.stage, features=[names[c] for c in s.columns], inner_score=s.score)
            for s in final.path
        ],
    }


def _shuffled_stability(runner: Runner, best: Track) -> float:
    """Trials within one shuffle overlap as the real ones do, which is what looks like stability."""
    if math.isnan(best.stability.value):
        return math.nan
    trials = len(best.results)
    shuffles = range(1, min(SHUFFLES, -(-trials // TRIALS_A_SHUFFLE)) + 1)
    within = range(min(trials, TRIALS_A_SHUFFLE))
    units = [[Unit("trial", s, t, best.method, best.choice) for t in within] for s in shuffles]
    done = runner.succeeded("shuffled labels", [unit for own in units for unit in own])
    values = []
    for own in units:
        if all(unit in done for unit in own):
            chosen, _ = selection_matrix([done[unit].selected[0] for unit in own])
            values.append(stability(chosen, best.n_features).value)
    values = [value for value in values if not math.isnan(value)]
    return float(np.mean(values)) if values else math.nan


def _about_input(plan: Plan) -> dict[str, Any]:
    data, splitter = plan.dataset, plan.problem.splitter
    outcome = splitter.outcome
    counts = np.bincount(outcome.labels, minlength=len(data.classes)).tolist()
    return {
        "name": plan.name,
        "outcome": outcome.kind,
        "metric": outcome.metric,
        "n_samples": len(outcome),
        "n_patients": splitter.patients.count,
        "events": outcome.events(data.groups),
        "n_features": len(data.features),
        "target": data.target,
        "event": data.event_column,
        "classes": dict(zip(data.classes, counts, strict=False)),
        "positive": data.classes[1] if len(data.classes) == 2 else None,
        "horizon": getattr(outcome, "horizon", None),
        "clinical": list(data.clinical.names if data.clinical else ()),
        "adjusted_for": list(data.adjust.names if data.adjust else ()),
        "columns_read": data.columns_read,
        "columns": dict(data.schema),
        "set_aside": dict(data.set_aside),
        "missing_values": int(np.isnan(data.X[:, plan.problem.preparation.to_fill]).sum()),
        "train_rows": plan.trials.mean_train,
        "test_rows": plan.trials.mean_test,
        "notes": list(data.notes),
        "checks": [*data.checks, *suspected_site_checks(plan), *site_bound_checks(plan)],
        "configuration": plan.configuration,
        "data_hash": plan.data_hash,
        "versions": _versions(),
    }


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "scikit-learn")}
    return {"raysel": __version__, "python": platform.python_version()} | libraries
