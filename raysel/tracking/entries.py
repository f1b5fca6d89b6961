"""What MLflow gets of a result. Names of methods and features are values, never keys."""

import json
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raysel.study.result import Result

METHOD_METRICS = ("stability", "score", "n_features", "seconds")


def entry(
    key: str, name: str, params: Mapping[str, Any], metrics: Mapping[str, Any], **tags: Any
) -> dict[str, Any]:
    return {
        "key": key,
        "name": name[:500],
        "params": {
            k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)
            for k, v in params.items()
        },
        "metrics": [
            (k, float(v), 0) for k, v in metrics.items() if v is not None and not math.isnan(v)
        ],
        "tags": {k: str(v)[:5000] for k, v in tags.items()},
    }


def study_entry(key: str, result: "Result") -> dict[str, Any]:
    params = {
        name: value for name, value in result.configuration.items() if value not in (None, [])
    }
    described = (
        "data_hash",
        "n_samples",
        "n_patients",
        "positive",
        "best",
        "features",
        "confirmed",
    )
    params |= {name: getattr(result, name) for name in described}
    params["features_offered"] = result.n_features
    if result.path:
        params["path"] = [[step.stage, step.features] for step in result.path]
    metrics = {
        result.metric: result.performance.value,
        f"{result.metric}_low": result.performance.low,
        f"{result.metric}_high": result.performance.high,
        "added_value": result.added_value and result.added_value.value,
        "stability": result.stability.value,
        "shuffled_stability": result.shuffled_stability,
        "permutation_p": result.permutation_p,
    }
    logged = entry(key, result.name, params, metrics, signal=result.signal)
    logged["metrics"] += [("path_inner_score", s.inner_score, n) for n, s in enumerate(result.path)]
    return logged | {"model": result.model.to_json() if result.model else None}


def method_entries(key: str, result: "Result") -> list[dict[str, Any]]:
    """Worst first, since MLflow lists the newest run on top."""
    by_method = dict(iter(result.frequencies.groupby("method")))
    shown, entries = (result.metric, *METHOD_METRICS, *result.outcome_type.detail_names), []
    for row in result.summary.to_dict("records")[::-1]:
        name, chosen = row["method"], []
        if name in by_method:
            chosen = by_method[name]["feature"].head(round(row["n_features"])).tolist()
        params = {"method": name, "features": result.features if name == result.best else chosen}
        tags = {tag: row[tag] for tag in ("status", "reason", "twin_of", "label") if row[tag]}
        metrics = {metric: row[metric] for metric in shown if metric in row}
        logged = entry(f"{key} {name}"[:5000], name, params, metrics, **tags)
        status = "FAILED" if row["status"] == "failed" else "FINISHED"
        entries.append(logged | {"status": status})
    return entries
