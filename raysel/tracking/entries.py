"""What MLflow gets of a result. Names of methods and features are values, never keys."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raysel.metrics.interval import Interval
    from raysel.study.result.stored import StoredResult
    from raysel.validation.external import External

METHOD_METRICS = ("stability", "score", "n_features", "seconds")
DESCRIBED = ("data_hash", "n_samples", "n_patients", "positive", "best", "confirmed")
LONGEST_TAG, LONGEST_DESCRIPTION = 5000, 4000  # the rest of a description's tag is for its links
LISTED_METHODS = 12


def entry(
    key: str,
    name: str,
    params: Mapping[str, Any],
    metrics: Mapping[str, Any],
    sentences: Sequence[str] = (),
    **tags: Any,
) -> dict[str, Any]:
    """`sentences` describe the run."""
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
        "tags": {k: str(v)[:LONGEST_TAG] for k, v in tags.items()},
        "description": _as_text(" ".join(sentences))[: LONGEST_DESCRIPTION // 2],
    }


def study_entry(key: str, result: StoredResult, answer: Sequence[str]) -> dict[str, Any]:
    params = {
        name: value for name, value in result.configuration.items() if value not in (None, [])
    }
    params |= {name: getattr(result, name) for name in DESCRIBED}
    params |= {"features_offered": result.n_features}
    params |= {"signature": result.features} if result.has_signature else {"confirmed": []}
    if result.path:
        params["path"] = [[step.stage, step.features] for step in result.path]
    metrics = _with_ends(result.metric, result.performance) | {
        "added_value": result.added_value and result.added_value.value,
        "stability": result.stability.value,
        "shuffled_stability": result.shuffled_stability,
        "n_features": len(result.features) or None,
        "permutation_p": result.permutation_p,
    }
    tags = {"verdict": result.verdict, "signal": result.has_signature, "study": result.name}
    logged = entry(key, result.name, params, metrics, answer, **tags)
    logged["metrics"] += [("path_inner_score", s.inner_score, n) for n, s in enumerate(result.path)]
    logged["description"] += f"\n\n{_best_methods(result)}"[: LONGEST_DESCRIPTION // 2]
    return logged | {
        "model": result.model.to_json() if result.model else None,
        "metric": result.metric,
        "seconds": None if math.isnan(result.seconds) else result.seconds,
    }


def method_entries(key: str, result: StoredResult) -> list[dict[str, Any]]:
    by_method = dict(iter(result.frequencies.groupby("method")))
    shown, entries = (result.metric, *METHOD_METRICS, *result.outcome_type.detail_names), []
    for row in result.summary.to_dict("records"):
        name = row["method"]
        params: dict[str, Any] = {"method": name}
        if name in by_method:
            often = by_method[name]["feature"].head(round(row["n_features"]))
            params["frequent_features"] = often.tolist()
        if name == result.best and result.has_signature:
            params["signature"] = result.features
        tags = {tag: row[tag] for tag in ("status", "reason", "twin_of", "label") if row[tag]}
        metrics = {metric: row[metric] for metric in shown if metric in row}
        text = [_about_method(result, row)]
        logged = entry(
            f"{key} {name}"[:LONGEST_TAG], name, params, metrics, text, study=result.name, **tags
        )
        status = "FAILED" if row["status"] == "failed" else "FINISHED"
        entries.append(logged | {"status": status, "seconds": row["seconds"]})
    return entries


def validation_entry(
    key: str, result: StoredResult, cohort: External, sentences: Sequence[str]
) -> dict[str, Any]:
    """The same cohort with the same figures is the same run."""
    metrics: dict[str, float] = {}
    for measure in cohort.measures():
        metrics |= _with_ends(measure.key, measure.estimate)
    params = {"cohort": cohort.name, "n_samples": cohort.validation.n_samples}
    own_key = hashlib.sha256(json.dumps([key, params, metrics]).encode()).hexdigest()
    name = f"{result.name} on {cohort.name}"
    tags = {"verdict": cohort.verdict, "study_verdict": result.verdict, "study": result.name}
    return entry(own_key, name, params, metrics, sentences, **tags)


def _with_ends(name: str, estimate: Interval) -> dict[str, Any]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _about_method(result: StoredResult, row: Mapping[Any, Any]) -> str:
    opening = f"A method of the study {result.name}"
    if math.isnan(row[result.metric]):
        return f"{opening}, which did not finish: {row['reason']}."
    won = ", and its top one" if row["method"] == result.best else ""
    return (
        f"{opening}{won}. Its mean {result.outcome_type.metric_name} in the trials is "
        f"{row[result.metric]:.3f}, with {row['n_features']:,.0f} features. The study's own run "
        "has the figure to quote."
    )


def _best_methods(result: StoredResult) -> str:
    """As a Markdown table."""
    summary = result.summary.dropna(subset=[result.metric])
    distinct = summary[(summary["twin_of"] == "") | (summary["method"] == result.best)]
    lines = [f"Method | Mean {result.outcome_type.metric_name} | Stability | Features"]
    lines.append("--- | ---: | ---: | ---:")
    for row in distinct.head(LISTED_METHODS).to_dict("records"):
        stability = "" if math.isnan(row["stability"]) else f"{row['stability']:.3f}"
        figures = f"{row[result.metric]:.3f} | {stability} | {row['n_features']:,.0f}"
        lines.append(f"{_as_text(row['method'][:60])} | {figures}")
    return "\n".join(f"| {line} |" for line in lines)


def _as_text(text: str) -> str:
    """So that Markdown makes no link, image or markup of a user's names."""
    markup = r"[\\`*\[\]<>|!&#~@$]|:(?=\S)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(markup, lambda found: f"&#{ord(found[0])};", " ".join(text.split()))
