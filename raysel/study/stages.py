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
from raysel.preprocessing.scaling import NO_COLUMNS, rows_without_gaps
from raysel.study.closing import signature
from raysel.study.closing.added_value import about_added_value
from raysel.study.closing.beyond_covariates import predicts_beyond_covariates
from raysel.study.closing.comparisons import comparisons, sizes
from raysel.study.closing.confirmation import ERROR_RATE, feature_p_values
from raysel.study.closing.effects import about_effects
from raysel.study.closing.ranks import Ranks
from raysel.study.closing.signature import MOST_DESCRIBED
from raysel.study.closing.sites import about_sites, site_bound_checks, suspected_site_checks
from raysel.study.closing.summary import frequencies, summarize
from raysel.study.correction.headline import Headline, headline
from raysel.study.correction.permutation import (
    ALL_SHUFFLES,
    FIRST_SHUFFLES,
    Shuffles,
    has_few_events,
    shuffle,
)
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import Unit
from raysel.study.result.fingerprints import Fingerprints
from raysel.study.result.stored import PathStep, StoredResult
from raysel.study.result.verdict import Findings, Verdict, verdict_of
from raysel.study.scheduler import Runner
from raysel.study.trials.fold import FinalFit
from raysel.study.trials.records import Records
from raysel.study.trials.rules import RULES
from raysel.study.trials.scoreboard import Track, selection_matrix

SHUFFLES, TRIALS_A_SHUFFLE = 5, 6


def run_study(runner: Runner) -> StoredResult:
    plan, started = runner.plan, time.monotonic()
    methods, trials = range(len(plan.problem.candidates)), range(len(plan.trials))
    families = [[Unit("trial", 0, trial, method) for method in methods] for trial in trials]
    records = Records(plan, runner.run("trials", families))
    best, final = _refit_winner(runner, records)
    ranks = Ranks(plan)
    found: dict[str, Any] = {"best": None, "performance": UNDEFINED, "stability": UNDEFINED}
    verdict = Verdict.NO_SIGNAL
    if best:
        (performance, luck, steadiness), shuffles = _tested_headline(runner, records, best, final)
        found["performance"] = performance
        if shuffles:
            found["shuffles"] = len(shuffles.shuffled)
            if plan.settings.permutations or len(shuffles.shuffled) >= ALL_SHUFFLES:
                found["permutation_p"] = shuffles.p
    if best and final:
        found |= about_sites(runner, best, luck) | about_added_value(runner, records, best, luck)
        beats_chance = performance.low > plan.problem.splitter.outcome.chance
        refuted = shuffles is not None and shuffles.refutes
        found |= {"stability": steadiness} | _about_winner(runner, records, ranks, best, final)
        passed = [own.name for own in found["signature"] if own.adjusted_p <= ERROR_RATE]
        beyond = predicts_beyond_covariates(records, best, final.recipe.columns[:MOST_DESCRIBED])
        gain = found.get("added_value")
        verdict = verdict_of(Findings(beats_chance and not refuted, gain, bool(passed), beyond))
        found["confirmed"] = passed if verdict is Verdict.SIGNATURE else []
    columns = final.recipe.columns if final else NO_COLUMNS
    return StoredResult(
        verdict=verdict,
        signal=verdict is Verdict.SIGNATURE,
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


def _tested_headline(
    runner: Runner, records: Records, best: Track, final: FinalFit | None
) -> tuple[Headline, Shuffles | None]:
    """With the shuffles that were asked for, or that few events call for."""
    count, chance = runner.plan.settings.permutations, records.trials.splitter.outcome.chance
    if not has_few_events(records):
        return headline(records, best, final, 0), shuffle(runner, records, count) if count else None
    shuffles = shuffle(runner, records, max(count, FIRST_SHUFFLES))
    found = headline(records, best, final, shuffles.luck(best.mean, chance))
    if found.performance.low > chance and count < ALL_SHUFFLES:
        shuffles = shuffle(runner, records, ALL_SHUFFLES, shuffles)
        found = headline(records, best, final, shuffles.luck(best.mean, chance))
    return found, shuffles


def _about_winner(
    runner: Runner, records: Records, ranks: Ranks, best: Track, final: FinalFit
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
        "model": model,
        "fingerprints": Fingerprints.of(
            plan.dataset.X[:, final.recipe.columns], plan.dataset.groups
        ),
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
    outcome, covariates = splitter.outcome, plan.problem.inputs.covariates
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
        "event": data.encoding.event_column,
        "classes": dict(zip(data.classes, counts, strict=False)),
        "positive": data.classes[1] if len(data.classes) == 2 else None,
        "horizon": getattr(outcome, "horizon", None),
        "clinical": list(data.clinical.names if data.clinical else ()),
        "adjusted_for": list(data.adjust.names if data.adjust else ()),
        "complete_rows": len(rows_without_gaps(covariates)) if covariates.shape[1] else None,
        "tested_rows": len(plan.trials.tested[1]),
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
