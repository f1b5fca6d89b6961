"""A stored result.json of an earlier format, as today's Result takes it."""

import math
from typing import Any

from raysel.metrics.interval import Interval
from raysel.study.result.verdict import Findings, verdict_of


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    if stored["format"] == 1:
        stored = _from_format_1(stored)
    return _from_format_2(stored) if stored["format"] <= 2 else stored


def _from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Its `signal` said only that the performance beats chance."""
    added = stored.get("added_value")
    added_value = added and Interval(**{k: math.nan if v is None else v for k, v in added.items()})
    shuffles = stored["configuration"].get("permutations", 0)
    # It confirmed features given straight lines of the clinical variables, which proves too little.
    verdict = verdict_of(Findings(stored["signal"], added_value, any_confirmed=False))
    return stored | {"verdict": verdict, "shuffles": shuffles}


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew two classes and the paper's rule, and gave differences no interval."""
    comparisons = [
        own | {"difference": {"value": own["auc_difference"], "low": None, "high": None}}
        for own in stored["comparisons"]
    ]
    return stored | {
        "outcome": "classes",
        "metric": "auc",
        "performance": stored["auc"],
        "paper_pick": stored["best"],
        "configuration": stored["configuration"] | {"rule": "product"},
        "signature_groups": list(stored["classes"]),
        "comparisons": [own | {"p": own["auc_p"]} for own in comparisons],
        "sites": [own | {"performance": own["auc"]} for own in stored["sites"]],
    }
