"""The tables across methods: summary.csv and features.csv."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from raysel.arrays import Floats
from raysel.kernels.concordance import auc
from raysel.metrics.auc import mean_over_trials
from raysel.metrics.interval import two_sided_p
from raysel.metrics.stability import correlation_aware_stability
from raysel.scoring.patients import Patients
from raysel.selectors import PAPER_LABELS
from raysel.study.ranks import Ranks
from raysel.study.records import Records, Track
from raysel.study.splits import TEST_SETS

CLASS_METRICS = ("accuracy", "f1", "recall", "precision")
COLUMNS = (
    *("method", "status", "auc", "stability", "score", "n_features", "auc_low", "auc_high"),
    *("stability_low", "stability_high", "stability_correlation_aware", "p_value"),
    *(name + ending for name in CLASS_METRICS for ending in ("", "_sd")),
    *("inner_score", "seconds", "label", "twin_of", "reason"),
)
STATUS_ORDER = ("ok", "reference", "excluded", "failed")


def summarize(records: Records, ranks: Ranks) -> pd.DataFrame:
    """A row a method, best first."""
    first_with: dict[bytes, str] = {}
    test_sets = _test_sets(records)
    rows = []
    for track in records.tracks:
        name, size = track.name.partition("@")[::2]
        label = PAPER_LABELS.get(name, "")
        row: dict[str, Any] = {"method": track.name, "twin_of": ""} | _status(track)
        row["label"] = f"{label}@{size}" if label and size else label
        row["seconds"] = sum(outcome.seconds for outcome in track.outcomes)
        if not track.failure:
            row |= _figures(track, records, ranks) | dict(_by_test_set(track, records, test_sets))
            if (first := first_with.setdefault(track.choices, track.name)) != track.name:
                row["twin_of"] = first
        rows.append(row)
    rows.sort(key=_rank)
    extra = [f"auc_test_set_{number + 1}" for number in range(len(test_sets))]
    return pd.DataFrame(rows, columns=[*COLUMNS, *extra])


def frequencies(records: Records) -> pd.DataFrame:
    """How often each method chose each feature that it ever chose."""
    names = np.array(records.plan.dataset.features, dtype=object)
    methods: list[str] = []
    features: list[str] = []
    shares: list[float] = []
    for track in records.complete:
        share = track.chosen.mean(axis=0)
        order = np.argsort(-share, kind="stable")
        methods += [track.name] * len(order)
        features += names[track.columns[order]].tolist()
        shares += share[order].tolist()
    return pd.DataFrame({"method": methods, "feature": features, "frequency": shares})


def _rank(row: dict[str, Any]) -> tuple[int, float]:
    score = row.get("score", -math.inf)
    return STATUS_ORDER.index(row["status"]), 0.0 if math.isnan(score) else -score


def _status(track: Track) -> dict[str, str]:
    if track.failure:
        late = track.failure.status == "timeout"
        reason = "a try went over the time limit" if late else track.failure.value
        reason = reason.removeprefix("InputError: ")
        return {"status": "excluded" if late else "failed", "reason": reason}
    if not track.candidate.eligible:
        blind = "" if track.candidate.supervised else "uses no labels"
        return {"status": "reference", "reason": blind}
    if track.aucs.mean() < 0.5:
        return {"status": "excluded", "reason": "mean AUC under 0.5"}
    return {"status": "ok", "reason": ""}


def _figures(track: Track, records: Records, ranks: Ranks) -> dict[str, float]:
    area, steady = mean_over_trials(track.aucs, records.test_ratio), track.stability
    own_ranks = ranks.values.take(track.columns, axis=1)
    aware = correlation_aware_stability(track.chosen, own_ranks, ranks.distinct)
    figures = {
        "auc": area.value,
        "auc_low": area.low,
        "auc_high": area.high,
        "stability": steady.value,
        "stability_low": steady.low,
        "stability_high": steady.high,
        "stability_correlation_aware": math.nan if math.isnan(steady.value) else aware,
        "score": area.value * steady.value,
        "n_features": track.chosen.sum() / len(track.chosen),
        "inner_score": sum(one.inner_score for one in track.tries) / len(track.tries),
        "p_value": _held_out_p(track.aucs, records),
    }
    values = _class_metrics(track.decisions, records)
    figures.update(zip(CLASS_METRICS, values.mean(axis=1), strict=True))
    spreads = values.std(axis=1, ddof=1)
    return figures | {f"{name}_sd": sd for name, sd in zip(CLASS_METRICS, spreads, strict=True)}


def _class_metrics(decisions: Floats, records: Records) -> Floats:
    """CLASS_METRICS x trials, at decision 0."""
    called, y = decisions > 0, records.labels == 1
    cells = [called == y, called & y, called, y, np.ones_like(y)]
    right, hits, calls, positives, rows = np.add.reduceat(cells, records.starts, 1, np.float64)
    return np.array(
        [right / rows, 2 * hits / (calls + positives), hits / positives, hits / calls.clip(1)]
    )


def _held_out_p(aucs: Floats, records: Records) -> float:
    """Twice the median one-sided Mann-Whitney p-value of the trials (Meinshausen et al. 2009)."""
    negatives, positives = records.tested_patients.T
    z = np.median((aucs - 0.5) * np.sqrt(12 * negatives * positives / (negatives + positives + 1)))
    return two_sided_p(float(z)) if z > 0 else 1.0


def _test_sets(records: Records) -> list[list[Any]]:
    """For each test set and trial, its positions among the tested rows."""
    count, data = records.plan.settings.test_sets, records.plan.dataset
    sets: list[list[Any]] = [[] for _ in range(count if count > 1 else 0)]
    for trial, split in enumerate(records.splits if sets else ()):
        patients = Patients(data.y[split.test], data.groups[split.test])
        part = patients.dealt(count, records.plan.problem.splitter.random(TEST_SETS, trial))
        for number, positions in enumerate(sets):
            positions.append(records.starts[trial] + np.flatnonzero(part == number))
    return sets


def _by_test_set(
    track: Track, records: Records, test_sets: list[list[Any]]
) -> Iterator[tuple[str, float]]:
    for number, trials in enumerate(test_sets, start=1):
        aucs = [auc(track.decisions[rows], records.labels[rows]) for rows in trials]
        yield f"auc_test_set_{number}", float(np.mean(aucs))
