"""The kinds of outcome. Each file holds all that raysel's statistics know of one kind."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from raysel.outcomes.base import Outcome

# A kind, which is also its module here, and its class. Each is imported when first needed.
KINDS = {
    "classes": "TwoClasses",
    "multiclass": "Multiclass",
    "continuous": "Continuous",
    "survival": "Survival",
}


def outcome_class(kind: str) -> type[Outcome]:
    found: type[Outcome] = getattr(import_module(f"{__name__}.{kind}.outcome"), KINDS[kind])
    return found
