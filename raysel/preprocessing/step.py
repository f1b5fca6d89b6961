"""What every fitted step is: plain numbers, with the features along their last axis."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

from raysel.arrays import Floats, Ints


class Context(NamedTuple):
    """What a step may know of its rows beside their features. Never the outcome."""

    sites: Ints
    covariates: Floats  # standardised, with gaps filled; and then their terms


@dataclass(frozen=True, eq=False)
class FittedStep(ABC):
    @abstractmethod
    def apply(self, Z: Floats, context: Context) -> Floats: ...

    def take(self, columns: Ints) -> Self:
        """The same step for these columns alone."""
        names = [item.name for item in fields(self) if item.metadata.get("by_feature", True)]
        return replace(self, **{name: getattr(self, name).take(columns, -1) for name in names})
