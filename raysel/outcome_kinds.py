"""The kinds of outcome. Each names its three classes, which are imported when first needed."""

from collections.abc import Collection
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

# How the reader takes the outcome's columns.
type OutcomeForm = Literal["classes", "multiclass", "continuous", "survival"]


class OutcomeKind(NamedTuple):
    read_as: OutcomeForm
    outcome: str  # the import path of its Outcome, which fits and scores
    validator: str  # of its Validator, which judges a frozen model
    presentation: str  # and of its Presentation, which words and draws


def _built_in(name: OutcomeForm, stem: str) -> OutcomeKind:
    folder = f"raysel.outcomes.{name}"
    return OutcomeKind(
        name,
        f"{folder}.outcome:{stem}",
        f"{folder}.validation:{stem}Validator",
        f"{folder}.presentation:{stem}Presentation",
    )


KINDS = {
    "classes": _built_in("classes", "TwoClasses"),
    "multiclass": _built_in("multiclass", "Multiclass"),
    "continuous": _built_in("continuous", "Continuous"),
    "survival": _built_in("survival", "Survival"),
}
EVERY_OUTCOME: Collection[str] = KINDS.keys()  # a view, so it has later kinds too


def class_of(kind: str, role: Literal["outcome", "validator", "presentation"]) -> Any:
    return resolve_name(getattr(KINDS[kind], role))
