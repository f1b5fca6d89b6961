"""A stored result.json of an earlier format, as today's Result takes it."""

from typing import Any


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    return _from_format_1(stored) if stored["format"] == 1 else stored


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
