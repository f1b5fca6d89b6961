"""The tables across methods: summary.csv and features.csv."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from raysel.arrays import Floats
from raysel.metrics.interval import two_sided_p
from raysel.metrics.stability import correlation_aware_stability
from raysel.resampling.patients import Patients
from raysel.resampling.splits import TEST_SETS
from raysel.study.closing.ranks import Ranks
from raysel.study.result.sections import MethodTables
from raysel.study.trials.records import Records
from raysel.study.trials.rules import RULES
from raysel.study.trials.scoreboard import ScoredMethod

STATUS_ORDER = ("ok", "reference", "excluded", "failed")
Row = dict[str, Any]


def method_tables(records: Records, ranks: Ranks, best: ScoredMethod | None) -> MethodTables:
    return MethodTables(
        method_parts={method.name: method.parts for method in records.plan.problem.candidates},
        summary=summarize(records, ranks, best),
        frequencies=frequencies(records),
        records=records.table(),
    )


def summarize(records: Records, ranks: Ranks, best: ScoredMethod | None) -> pd.DataFrame:
    """A row a method, the winner first."""
    scored_methods, outcome = records.rows, records.trials.splitter.outcome
    figures = {
        method: _figures(scored, records, ranks) for method, scored in scored_methods.items()
    }
    for name, values in _across_methods(records) if scored_methods else ():
        for method_figures, value in zip(figures.values(), values, strict=True):
            method_figures[name] = value

    first_with: dict[tuple[bytes, int], str] = {}
    rows = []
    for method, candidate in enumerate(records.plan.problem.candidates):
        label = candidate.parts.pair
        row: Row = {"method": candidate.name, "twin_of": ""} | _status(method, records, best)
        row["label"] = label and label + candidate.name.removeprefix(candidate.family)
        row["seconds"] = sum(unit.seconds for unit in records.units[method])
        if scored := scored_methods.get(method):
            row |= figures[method]
            alike = scored.choices, id(candidate.learner)
            if (first := first_with.setdefault(alike, scored.name)) != scored.name:
                row["twin_of"] = first
        rows.append(row)

    def place(row: Row) -> tuple[bool, int, float]:
        known = row.get(outcome.metric, -math.inf), row.get("stability", 1)
        merit = RULES[records.plan.problem.rule].merit(*known)
        return not best or row["method"] != best.name, STATUS_ORDER.index(row["status"]), -merit

    metric, test_sets = outcome.metric, records.plan.settings.test_sets
    columns = [
        *("method", "status", metric, "stability", "score", "n_features"),
        *(f"{metric}_low", f"{metric}_high", "stability_low", "stability_high"),
        *("stability_correlation_aware", "p_value"),
        *(name + ending for name in outcome.detail_names for ending in ("", "_sd")),
        *("inner_score", "seconds", "label", "twin_of", "reason"),
        *(f"{metric}_test_set_{number + 1}" for number in range(test_sets) if test_sets > 1),
    ]
    return pd.DataFrame(sorted(rows, key=place), columns=columns)


def frequencies(records: Records) -> pd.DataFrame:
    """How often each method chose each feature that it ever chose."""
    names = np.array(records.plan.dataset.features, dtype=object)
    methods: list[str] = []
    features: list[str] = []
    shares: list[float] = []
    for scored in records.rows.values():
        chosen, columns = scored.selections
        share = chosen.mean(axis=0)
        order = np.argsort(-share, kind="stable")
        methods += [scored.name] * len(order)
        features += names[columns[order]].tolist()
        shares += share[order].tolist()
    return pd.DataFrame({"method": methods, "feature": features, "frequency": shares})


def _status(method: int, records: Records, best: ScoredMethod | None) -> dict[str, str]:
    if failure := records.failures.get(method):
        if failure.status == "timeout":
            return {"status": "excluded", "reason": "a try went over the time limit"}
        return {"status": "failed", "reason": failure.value.removeprefix("InputError: ")}
    scored, outcome = records.rows[method], records.trials.splitter.outcome
    if not scored.candidate.eligible:
        blind = scored.candidate.selects and not scored.candidate.supervised
        return {"status": "reference", "reason": "uses no labels" if blind else ""}
    if scored.mean < outcome.chance and scored is not best:
        reason = f"mean {outcome.metric_name} under {outcome.chance:g}"
        return {"status": "excluded", "reason": reason}
    return {"status": "ok", "reason": ""}


def _figures(scored: ScoredMethod, records: Records, ranks: Ranks) -> Row:
    metric, steady = records.trials.splitter.outcome.metric, scored.stability
    performance, aware = records.trials.interval(scored.values), math.nan
    if not math.isnan(steady.value):
        chosen, columns = scored.selections
        aware = correlation_aware_stability(chosen, ranks.values[:, columns], ranks.distinct)
    return {
        metric: performance.value,
        f"{metric}_low": performance.low,
        f"{metric}_high": performance.high,
        "stability": steady.value,
        "stability_low": steady.low,
        "stability_high": steady.high,
        "stability_correlation_aware": aware,
        "score": performance.value * steady.value,
        "n_features": scored.size,
        "inner_score": sum(result.inner_score for result in scored.results) / len(scored.results),
    }


def _across_methods(records: Records) -> Iterator[tuple[str, Floats]]:
    """The columns that are worked out a trial at a time, for all methods together."""
    trials, scored_methods = records.trials, list(records.rows.values())
    groups, test_sets = trials.splitter.groups, records.plan.settings.test_sets
    details: list[dict[str, Floats]] = []
    evidence, by_test_set = [], []
    for trial in trials.averaging.scored:
        outcome, tested = trials.outcomes[trial], groups[trials.test_rows[trial]]
        decisions = np.array(
            [scored.results[trial].decisions[scored.choice] for scored in scored_methods]
        )
        details.append(outcome.details(decisions))
        evidence.append(
            outcome.evidence(np.array([entry.values[trial] for entry in scored_methods]), tested)
        )
        if test_sets > 1:
            random = trials.splitter.random(TEST_SETS, trial)
            set_of = Patients(outcome.labels, tested).dealt(test_sets, random)
            members = [np.flatnonzero(set_of == number) for number in range(test_sets)]
            by_test_set.append(
                [outcome.take(test_set).scores(decisions[:, test_set])[0] for test_set in members]
            )

    # Twice the median one-sided p-value of the trials (Meinshausen et al. 2009).
    yield "p_value", np.array([two_sided_p(z) if z > 0 else 1 for z in np.median(evidence, axis=0)])
    for name in details[0]:
        known = pd.DataFrame([trial_details[name] for trial_details in details])
        yield name, known.mean().to_numpy()
        yield f"{name}_sd", known.std().to_numpy()
    for number, set_scores in enumerate(zip(*by_test_set, strict=True), start=1):
        name = f"{trials.splitter.outcome.metric}_test_set_{number}"
        yield name, pd.DataFrame(set_scores).mean().to_numpy()
