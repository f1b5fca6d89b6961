"""A stored result.json of an earlier format, as today's Result takes it."""

import math
import re
from statistics import NormalDist
from typing import Any

import pandas as pd

from raysel.metrics.interval import Interval
from raysel.study.planning.candidates import CLINICAL_ONLY
from raysel.study.planning.problem import MethodParts
from raysel.study.planning.syntax import named
from raysel.study.result.verdict import Support, Verdict, verdict_of


def migrated(stored: dict[str, Any], summary: pd.DataFrame) -> dict[str, Any]:
    if stored["format"] == 1:
        stored = _from_format_1(stored)
    return _from_format_2(stored, summary) if stored["format"] <= 2 else stored


def _from_format_2(stored: dict[str, Any], summary: pd.DataFrame) -> dict[str, Any]:
    """Its `signal` said only that the performance beats chance. Much stood only in names."""
    added, settings = stored.get("added_value"), stored["configuration"]
    added_value = added and Interval(**{k: math.nan if v is None else v for k, v in added.items()})
    # It confirmed features given straight lines of the clinical variables, which proves too little.
    verdict = verdict_of(Support(stored["signal"], added_value, any_confirmed=False))
    covariates = [*stored.get("clinical", ()), *stored.get("adjusted_for", ())]
    retest = {
        "dropped": sum(reason.startswith("ICC") for reason in stored["set_aside"].values()),
        "notes": [note for note in stored["notes"] if "ICC" in note],
    }
    labels = zip(summary["method"], summary["label"], strict=True)
    return stored | {
        "verdict": verdict,
        "signal_p": _p_from_interval(stored) if verdict is Verdict.SIGNATURE else 1.0,
        "shuffles": settings.get("permutations", 0),
        "covariate_columns": {name: name.partition("=")[0] for name in covariates},
        "retest": retest if settings["retest"] else None,
        "method_parts": {name: _parts_of(name, label, settings) for name, label in labels},
    }


def _p_from_interval(stored: dict[str, Any]) -> float:
    """One-sided. A signature's interval lies wholly above chance."""
    value, low = stored["performance"]["value"], stored["performance"]["low"]
    lead = value - (0 if stored["metric"] == "r2" else 0.5)
    return NormalDist().cdf(-1.96 * lead / (value - low)) if value > low else 0.0


def _parts_of(name: str, label: str, settings: dict[str, Any]) -> MethodParts:
    name, _, classifier = name.partition(" / ")
    base, _, size = name.partition("@")
    classifier = classifier or settings["classifier"]
    chain = dict(map(named, [*settings["methods"], *settings["references"]])).get(base, base)
    # The settings show that some method had a size of its own, but not always which.
    has_own_size = any("@" in text or "n_features" in text for text in settings["methods"])
    while chain != (bare := re.sub(r"(?<=\w)\([^()]*\)|@\d+| #\d+", "", chain)):
        chain = bare
    chain = re.sub(r"[()]", "", chain)
    return MethodParts(
        base=base,
        stages=() if base == CLINICAL_ONLY else tuple(map(str.strip, chain.split("+"))),
        classifier=classifier,
        classifier_name=classifier.partition("(")[0],
        size=int(size) if size.isdecimal() else None,
        has_own_size=has_own_size,
        pair=label[:4],
    )


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew two classes and the paper's rule, and gave differences no interval."""
    comparisons = [
        rival | {"difference": {"value": rival["auc_difference"], "low": None, "high": None}}
        for rival in stored["comparisons"]
    ]
    return stored | {
        "outcome": "classes",
        "metric": "auc",
        "performance": stored["auc"],
        "paper_pick": stored["best"],
        "configuration": stored["configuration"] | {"rule": "product"},
        "signature_groups": list(stored["classes"]),
        "comparisons": [rival | {"p": rival["auc_p"]} for rival in comparisons],
        "sites": [site | {"performance": site["auc"]} for site in stored["sites"]],
    }
