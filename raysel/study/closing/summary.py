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
from raysel.selectors import PAPER_LABELS
from raysel.study.closing.ranks import Ranks
from raysel.study.trials.records import Records
from raysel.study.trials.rules import RULES
from raysel.study.trials.scoreboard import Track

STATUS_ORDER = ("ok", "reference", "excluded", "failed")
Row = dict[str, Any]


def summarize(records: Records, ranks: Ranks, best: Track | None) -> pd.DataFrame:
    """A row a method, the winner first."""
    tracks, outcome = records.rows, records.trials.splitter.outcome
    figures = {method: _figures(track, records, ranks) for method, track in tracks.items()}
    for name, values in _across_methods(records) if tracks else ():
        for own, value in zip(figures.values(), values, strict=True):
            own[name] = value

    first_with: dict[tuple[bytes, int], str] = {}
    rows = []
    for method, candidate in enumerate(records.plan.problem.candidates):
        label = PAPER_LABELS.get(candidate.family, "")
        row: Row = {"method": candidate.name, "twin_of": ""} | _status(method, records, best)
        row["label"] = label and label + candidate.name.removeprefix(candidate.family)
        row["seconds"] = sum(unit.seconds for unit in records.units[method])
        if track := tracks.get(method):
            row |= figures[method]
            alike = track.choices, id(candidate.learner)
            if (first := first_with.setdefault(alike, track.name)) != track.name:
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
    for track in records.rows.values():
        chosen, columns = track.selections
        share = chosen.mean(axis=0)
        order = np.argsort(-share, kind="stable")
        methods += [track.name] * len(order)
        features += names[columns[order]].tolist()
        shares += share[order].tolist()
    return pd.DataFrame({"method": methods, "feature": features, "frequency": shares})


def _status(method: int, records: Records, best: Track | None) -> dict[str, str]:
    if failure := records.failures.get(method):
        if failure.status == "timeout":
            return {"status": "excluded", "reason": "a try went over the time limit"}
        return {"status": "failed", "reason": failure.value.removeprefix("InputError: ")}
    track, outcome = records.rows[method], records.trials.splitter.outcome
    if not track.candidate.eligible:
        blind = track.candidate.selects and not track.candidate.supervised
        return {"status": "reference", "reason": "uses no labels" if blind else ""}
    if track.mean < outcome.chance and track is not best:
        reason = f"mean {outcome.metric_name} under {outcome.chance:g}"
        return {"status": "excluded", "reason": reason}
    return {"status": "ok", "reason": ""}


def _figures(track: Track, records: Records, ranks: Ranks) -> Row:
    metric, steady = records.trials.splitter.outcome.metric, track.stability
    performance, aware = records.trials.interval(track.values), math.nan
    if not math.isnan(steady.value):
        chosen, columns = track.selections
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
        "n_features": track.size,
        "inner_score": sum(result.inner_score for result in track.results) / len(track.results),
    }


def _across_methods(records: Records) -> Iterator[tuple[str, Floats]]:
    """The columns that are worked out a trial at a time, for all methods together."""
    trials, tracks = records.trials, list(records.rows.values())
    groups, test_sets = trials.splitter.groups, records.plan.settings.test_sets
    details: list[dict[str, Floats]] = []
    evidence, parts = [], []
    for trial in trials.averaging.scored:
        outcome, tested = trials.outcomes[trial], groups[trials.test_rows[trial]]
        decisions = np.array([track.results[trial].decisions[track.choice] for track in tracks])
        details.append(outcome.details(decisions))
        evidence.append(outcome.evidence(np.array([t.values[trial] for t in tracks]), tested))
        if test_sets > 1:
            random = trials.splitter.random(TEST_SETS, trial)
            part = Patients(outcome.labels, tested).dealt(test_sets, random)
            members = [np.flatnonzero(part == number) for number in range(test_sets)]
            parts.append([outcome.take(own).scores(decisions[:, own])[0] for own in members])

    # Twice the median one-sided p-value of the trials (Meinshausen et al. 2009).
    yield "p_value", np.array([two_sided_p(z) if z > 0 else 1 for z in np.median(evidence, axis=0)])
    for name in details[0]:
        known = pd.DataFrame([own[name] for own in details])  # which leaves NaN out
        yield name, known.mean().to_numpy()
        yield f"{name}_sd", known.std().to_numpy()
    for number, own in enumerate(zip(*parts, strict=True), start=1):
        name = f"{trials.splitter.outcome.metric}_test_set_{number}"
        yield name, pd.DataFrame(own).mean().to_numpy()
